(namespace_definition name: (_)? @name body: (_) @body) @item.namespace
(namespace_definition) @item.package
(namespace_use_declaration) @item.imports
(expression_statement [(require_expression) (require_once_expression) (include_expression) (include_once_expression)]) @item.imports
(function_definition name: (_) @name) @item.function
(class_declaration name: (_) @name body: (_) @body) @item.class
(interface_declaration name: (_) @name body: (_) @body) @item.interface
(trait_declaration name: (_) @name body: (_) @body) @item.trait
(enum_declaration name: (_) @name body: (_) @body) @item.enum
(method_declaration name: (_) @name) @item.method
(const_declaration (const_element . (name) @name)) @item.constant
(property_declaration (property_element name: (variable_name (name) @name))) @item.field
(if_statement body: (compound_statement) @body) @item.block
(php_tag) @item.tag

(comment) @comment
[(string) (encapsed_string) (heredoc) (nowdoc)] @string
[(namespace_use_declaration) (require_expression) (require_once_expression) (include_expression) (include_once_expression)] @reference
