<?php
// Evaluates each line of stdin after the first as a function body. Prints one line of JSON for each:
// the description of the return value (or "throws"), and the warning messages.

enum Suit { case Hearts; case Spades; }
enum Size { case Small; }
#[AllowDynamicProperties] class Point {}

function describe_value($value) {
    if (is_array($value) || is_object($value)) {
        $entries = [];
        foreach ((array) $value as $key => $item) {
            $entries[] = describe_value($key) . '=>' . describe_value($item);
        }
        return (is_object($value) ? get_class($value) : '') . '[' . implode(',', $entries) . ']';
    }
    return match (gettype($value)) {
        'string' => "'" . rawurlencode($value) . "'",
        'double' => is_nan($value) ? 'NAN' : 'f' . bin2hex(pack('E', $value)),
        'resource', 'resource (closed)' => gettype($value),
        default => json_encode($value),
    };
}

// The first line is the id of the resource OPEN. The resource CLOSED has the next id.
$id = (int) fgets(STDIN);
do {
    $open = fopen('php://memory', 'r');
} while ((int) $open < $id);
$closed = fopen('php://memory', 'r');
fclose($closed);
define('OPEN', $open);
define('CLOSED', $closed);

set_error_handler(function ($level, $message) {
    $GLOBALS['warnings'][] = $message;
});
while (($line = fgets(STDIN)) !== false) {
    $warnings = [];
    try {
        $result = describe_value(eval("return (function () { $line })();"));
    } catch (ParseError $error) {
        throw $error;
    } catch (Error $error) {
        $result = 'throws';
    }
    echo json_encode([$result, $warnings], JSON_INVALID_UTF8_SUBSTITUTE), "\n";
}
