(using_directive) @item.imports
(file_scoped_namespace_declaration) @through
(namespace_declaration name: (_) @name body: (_) @body) @item.namespace
(class_declaration name: (_) @name body: (_)? @body) @item.class
(struct_declaration name: (_) @name body: (_)? @body) @item.struct
(interface_declaration name: (_) @name body: (_)? @body) @item.interface
(record_declaration name: (_) @name body: (_)? @body) @item.record
(enum_declaration name: (_) @name) @item.enum
(delegate_declaration name: (_) @name) @item.delegate
(method_declaration name: (_) @name) @item.method
(constructor_declaration name: (_) @name) @item.constructor
(destructor_declaration name: (_) @name) @item.destructor
(operator_declaration operator: _ @name) @item.operator
(conversion_operator_declaration type: (_) @name) @item.operator
(indexer_declaration "this" @name) @item.indexer
(property_declaration name: (_) @name) @item.property
(event_declaration name: (_) @name) @item.event
(event_field_declaration (variable_declaration (variable_declarator name: (_) @name))) @item.event
(field_declaration (variable_declaration (variable_declarator name: (_) @name))) @item.field
(global_statement) @wrapper
(local_function_statement name: (_) @name) @item.function

[(comment) (documentation_comment)] @comment
[(string_literal) (verbatim_string_literal) (raw_string_literal) (interpolated_string_expression)] @string
(using_directive) @reference
