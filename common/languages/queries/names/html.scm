(attribute_value) @use
