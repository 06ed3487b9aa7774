unstall_add_part(predict LINK unstall_explain)
