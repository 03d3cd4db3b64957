(ambient_declaration) @wrapper
(abstract_class_declaration name: (_) @name body: (_) @body) @item.class
(interface_declaration name: (_) @name body: (_) @body) @item.interface
(internal_module name: (_) @name body: (_) @body) @item.namespace
(module name: (_) @name body: (_) @body) @item.namespace
(enum_declaration name: (_) @name) @item.enum
(type_alias_declaration name: (_) @name) @item.type
(function_signature name: (_) @name) @item.declaration
(method_signature name: (_) @name) @item.declaration
(abstract_method_signature name: (_) @name) @item.declaration
(public_field_definition name: (_) @name value: (arrow_function body: (_) @body)) @item.method
(public_field_definition name: (_) @name) @item.field
(property_signature name: (_) @name) @item.field
