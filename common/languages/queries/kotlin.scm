(package_header) @item.package
(import) @item.imports
(class_declaration "interface" name: (_) @name (class_body)? @body) @item.interface
(class_declaration name: (_) @name [(class_body) (enum_class_body)] @body) @item.class
(class_declaration name: (_) @name) @item.class
(object_declaration name: (_) @name (class_body)? @body) @item.object
(companion_object name: (_)? @name (class_body) @body) @item.companion
(function_declaration name: (_) @name) @item.function
(secondary_constructor "constructor" @name) @item.constructor
(anonymous_initializer "init" @name) @item.initializer
(property_declaration (variable_declaration (identifier) @name)) @item.variable
(type_alias type: (identifier) @name) @item.type

[(line_comment) (block_comment)] @comment
[(string_literal) (multiline_string_literal)] @string
(import) @reference
