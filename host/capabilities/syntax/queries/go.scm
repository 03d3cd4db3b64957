(package_clause) @item.package
(import_declaration) @item.imports
(function_declaration name: (_) @name) @item.function
(method_declaration
  receiver: (parameter_list (parameter_declaration type: [
    (type_identifier) @owner
    (generic_type type: (_) @owner)
    (pointer_type [(type_identifier) @owner (generic_type type: (_) @owner)])]))
  name: (_) @name) @item.method
(type_declaration . (type_spec name: (_) @name type: (struct_type))) @item.struct
(type_declaration . (type_spec name: (_) @name type: (interface_type))) @item.interface
(type_declaration (_ name: (_) @name)) @item.type
(const_declaration (const_spec name: (identifier) @name)) @item.constant
(var_declaration [(var_spec name: (identifier) @name) (var_spec_list (var_spec name: (identifier) @name))]) @item.variable

(comment) @comment
[(raw_string_literal) (interpreted_string_literal)] @string
(import_spec path: (_) @reference)
