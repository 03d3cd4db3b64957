(import_declaration) @item.imports
(class_declaration declaration_kind: "struct" name: (_) @name body: (_) @body) @item.struct
(class_declaration declaration_kind: "enum" name: (_) @name body: (_) @body) @item.enum
(class_declaration declaration_kind: "extension" name: (_) @name body: (_) @body) @item.extension
(class_declaration name: (_) @name body: (_) @body) @item.class
(protocol_declaration name: (_) @name body: (_) @body) @item.protocol
(function_declaration "func" . _ @name) @item.function
(protocol_function_declaration "func" . _ @name) @item.function
(init_declaration "init" @name) @item.constructor
(deinit_declaration "deinit" @name) @item.destructor
(subscript_declaration "subscript" @name) @item.subscript
(property_declaration name: (pattern) @name) @item.variable
(typealias_declaration name: (type_identifier) @name) @item.type

[(comment) (multiline_comment)] @comment
[(line_string_literal) (multi_line_string_literal) (raw_string_literal)] @string
(import_declaration (identifier) @reference)
