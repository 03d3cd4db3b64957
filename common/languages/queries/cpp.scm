(template_declaration) @wrapper
(namespace_definition name: (_)? @name body: (_) @body) @item.namespace
(class_specifier name: (_) @name body: (_) @body) @item.class
(struct_specifier name: (_) @name body: (_) @body) @item.struct
(field_declaration type: [(class_specifier body: (_)) (struct_specifier body: (_)) (enum_specifier body: (_))]) @wrapper
(field_declaration declarator: (_) @declarator) @item.declaration
(alias_declaration name: (_) @name) @item.type
(concept_definition name: (_) @name) @item.concept

(raw_string_literal) @string
