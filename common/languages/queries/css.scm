(import_statement) @item.imports
(rule_set (selectors) @name) @item.rule
(media_statement . (_) @name (block) @body) @item.media
(supports_statement . (_) @name (block) @body) @item.supports
(keyframes_statement (keyframes_name) @name) @item.keyframes
(at_rule (at_keyword) @name (block)? @body) @item.block

(comment) @comment
(import_statement (string_value) @reference)
(call_expression (function_name) @_f (#eq? @_f "url") (arguments . (_) @reference))
