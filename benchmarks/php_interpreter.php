<?php
// Usage: php php_interpreter.php WORK < a serialized list of serialized values.
// Prints the seconds that WORK took on all of the values.

function measure_seconds(string $work, array $inputs): float
{
    $values = [];
    if ($work !== 'unserialize') {
        $cache = [];
        foreach ($inputs as $input) {
            $values[] = $cache[$input] ??= unserialize($input);
        }
    }
    $start = hrtime(true);
    if ($work === 'unserialize') {
        foreach ($inputs as $input) {
            $result = unserialize($input);
        }
    } elseif ($work === 'serialize') {
        foreach ($values as $value) {
            $result = serialize($value);
        }
    } elseif ($work === 'shift') {
        foreach ($values as $array) {
            while ($array) {
                array_shift($array);
            }
        }
    } else {
        throw new ValueError("unknown work: $work");
    }
    return (hrtime(true) - $start) / 1e9;
}

$inputs = unserialize(stream_get_contents(STDIN));
measure_seconds($argv[1], $inputs);  // Warms up the allocator, as earlier rounds do for the Python side.
echo measure_seconds($argv[1], $inputs);
