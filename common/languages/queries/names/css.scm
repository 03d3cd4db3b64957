[(class_name) (id_name) (property_name) (keyframes_name) (plain_value)] @use
