(package_declaration) @item.package
(import_declaration) @item.imports
(class_declaration name: (_) @name body: (_) @body) @item.class
(interface_declaration name: (_) @name body: (_) @body) @item.interface
(enum_declaration name: (_) @name body: (_) @body) @item.enum
(record_declaration name: (_) @name body: (_) @body) @item.record
(annotation_type_declaration name: (_) @name) @item.annotation
(enum_body_declarations) @through
(method_declaration name: (_) @name) @item.method
(constructor_declaration name: (_) @name) @item.constructor
(compact_constructor_declaration name: (_) @name) @item.constructor
(field_declaration declarator: (variable_declarator name: (_) @name)) @item.field
(constant_declaration declarator: (variable_declarator name: (_) @name)) @item.field
(static_initializer) @item.initializer

[(line_comment) (block_comment)] @comment
(string_literal) @string
(import_declaration) @reference
