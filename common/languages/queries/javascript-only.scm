(field_definition property: (_) @name value: (arrow_function body: (_) @body)) @item.method
(field_definition property: (_) @name) @item.field
