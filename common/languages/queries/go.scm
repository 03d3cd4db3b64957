(package_clause) @item.package
(import_declaration) @item.imports
(function_declaration name: (_) @name) @item.function
(method_declaration
  receiver: (parameter_list (parameter_declaration type: [
    (type_identifier) @owner
    (generic_type type: (_) @owner)
    (pointer_type [(type_identifier) @owner (generic_type type: (_) @owner)])]))
  name: (_) @name) @item.method
[(type_declaration "(") (const_declaration "(")] @item.group @body
(var_declaration (var_spec_list) @body) @item.group
[(type_declaration) (const_declaration) (var_declaration)] @wrapper
(type_spec name: (_) @name type: (struct_type)) @item.struct
(type_spec name: (_) @name type: (interface_type)) @item.interface
[(type_spec name: (_) @name) (type_alias name: (_) @name)] @item.type
(const_spec . (identifier) @name ("," . (identifier) @name)*) @item.constant
(var_spec . (identifier) @name ("," . (identifier) @name)*) @item.variable

(comment) @comment
[(raw_string_literal) (interpreted_string_literal)] @string
(import_spec path: (_) @reference)
