<?php
// Serializes seeded random values, and reserializes the data in the request.
// The request (stdin) and the response (stdout) are JSON, with bytes encoded in hex.

error_reporting(E_ALL & ~E_DEPRECATED);
ini_set('serialize_precision', '-1');
ini_set('precision', '14');
ini_set('session.use_cookies', '0');
ini_set('session.cache_limiter', '');

enum Suit { case Hearts; case Spades; }

class Base {
    private $secret;
    function &get_inherited_secret() { return $this->secret; }
}

class Account extends Base {
    public $name;
    protected $balance;
    private $secret;
    function fill_properties(ValueGenerator $generator, int $depth) {
        $generator->fill_element($this->get_inherited_secret(), $depth);
        $generator->fill_element($this->name, $depth);
        $generator->fill_element($this->balance, $depth);
        $generator->fill_element($this->secret, $depth);
    }
}

class Modern {
    public $state = [];
    function __serialize() { return $this->state; }
    function __unserialize($state) { $this->state = $state; }
}

class Box implements Serializable {
    public $content;
    function serialize() { return serialize($this->content); }
    function unserialize($payload) { $this->content = unserialize($payload); }
}

class Opaque implements Serializable {
    function serialize() { return '{"id":7}'; }
    function unserialize($payload) {}
}

class NullSessionHandler extends SessionHandler {
    function open($path, $name): bool { return true; }
    function close(): bool { return true; }
    function read($id): string { return ''; }
    function write($id, $data): bool { return true; }
    function gc($lifetime): int { return 0; }
}

function choose_item(array $choices) { return $choices[mt_rand(0, count($choices) - 1)]; }

function generate_float(): float {
    return match (mt_rand(0, 2)) {
        0 => unpack('d', pack('LL', mt_rand(0, 0xffffffff), mt_rand(0, 0xffffffff)))[1],
        1 => (float) (mt_rand(-999999, 999999) . 'e' . mt_rand(-12, 18)),
        2 => mt_rand() / mt_getrandmax() * 10 ** mt_rand(-6, 18),
    };
}

// Generates values in serialization order, so no back reference outside a Box points into its payload.
class ValueGenerator {
    const KEYS = [0, 1, 2, -5, PHP_INT_MAX, 'id', '', '07', "é\xff", "it's \\", "a\0b"];
    private $objects = [], $references = [], $box_depth = 0;

    function __construct(private string $kinds) {}

    function generate_scalar() {
        return choose_item([
            null, true, false, mt_rand(-99, 99), PHP_INT_MIN, PHP_INT_MAX, generate_float(), 3.0, -0.0,
            INF, -INF, NAN, '', '12', "é€😀", "\xff\0\r\n", '";}', "it's \\",
        ]);
    }

    function register_object(object $object) {
        if (!$this->box_depth) $this->objects[] = $object;
        return $object;
    }

    function fill_entries(&$container, int $depth) {
        foreach (self::KEYS as $key) {
            if (mt_rand(0, 3)) continue;
            if (mt_rand(0, 4) == 0 && $this->references) {
                $index = mt_rand(0, count($this->references) - 1);
                if (is_array($container)) $container[$key] = &$this->references[$index];
                else $container->$key = &$this->references[$index];
                continue;
            }
            unset($element);
            if (is_array($container)) $element = &$container[$key];
            else $element = &$container->$key;
            if (mt_rand(0, 3) == 0 && !$this->box_depth) $this->references[] = &$element;
            $this->fill_element($element, $depth);
        }
    }

    function fill_element(&$element, int $depth, ?string $kind = null) {
        switch ($kind ?? ($depth > 0 ? choose_item(str_split($this->kinds)) : 'v')) {
            case 'v': $element = $this->generate_scalar(); break;
            case 'a': $element = []; $this->fill_entries($element, $depth - 1); break;
            case 'o': $element = $this->register_object(new stdClass); $this->fill_entries($element, $depth - 1); break;
            case 'p': $element = $this->register_object(new Account); $element->fill_properties($this, $depth - 1); break;
            case 'm': $element = $this->register_object(new Modern); $this->fill_entries($element->state, $depth - 1); break;
            case 'r': $element = $this->objects ? choose_item($this->objects) : null; break;
            case 'e': $element = $this->box_depth ? null : choose_item(Suit::cases()); break;
            case 'q': $element = $this->register_object(new Opaque); break;
            case 'b':
                $element = $this->register_object(new Box);
                $this->box_depth++;
                $this->fill_element($element->content, $depth - 1);
                $this->box_depth--;
                break;
            case 'l': $element = $this->register_object($this->generate_builtin_object());
        }
    }

    function generate_builtin_object() {
        [$stack, $storage] = [new SplStack, new SplObjectStorage];
        $stack[] = $storage[new stdClass] = $this->generate_scalar();
        return choose_item([
            $stack, $storage, new ArrayObject([$this->generate_scalar()]), SplFixedArray::fromArray([1, 'b']),
            new DateTimeImmutable('2020-02-29 12:00 UTC'),
        ]);
    }
}

// Appends to $ids an id for each element's reference and object, numbered by first appearance.
// Recurses only into arrays and instances of stdClass, Account and Modern.
function collect_identities(array $elements, array &$seen, array &$ids) {
    foreach ($elements as $key => $value) {
        $reference = 'R' . (ReflectionReference::fromArrayElement($elements, $key)?->getId() ?? count($seen));
        $is_new = !isset($seen[$reference]);
        $ids[] = $seen[$reference] ??= count($seen);
        if ($is_new && is_array($value)) collect_identities($value, $seen, $ids);
        if (!is_object($value)) continue;
        $is_new = !isset($seen[spl_object_id($value)]);
        $ids[] = $seen[spl_object_id($value)] ??= count($seen);
        if ($is_new && $value instanceof Modern) collect_identities($value->state, $seen, $ids);
        if ($is_new && ($value instanceof stdClass || $value instanceof Account)) {
            collect_identities(get_mangled_object_vars($value), $seen, $ids);
        }
    }
}

function generate_data(string $kinds): string {
    (new ValueGenerator($kinds))->fill_element($value, 4, 'a');
    return serialize($value);
}

function capture_dumps(string $data): array {
    $value = unserialize($data);
    ob_start();
    var_dump($value);
    $outputs = [$data, ob_get_clean(), @print_r($value, true), @var_export($value, true)];
    return array_map('bin2hex', $outputs);
}

// Returns the reserialized data in hex, the error offset, or null if PHP throws.
function reserialize_data(string $hex): string|int|null {
    error_clear_last();
    try {
        $value = @unserialize(hex2bin($hex));
        $has_error = preg_match('/at offset (\d+)/', error_get_last()['message'] ?? '', $matches);
        return $has_error ? (int) $matches[1] : bin2hex(serialize($value));
    } catch (Throwable) {
        return null;
    }
}

$request = json_decode(stream_get_contents(STDIN), true);
mt_srand($request['seed']);
session_set_save_handler(new NullSessionHandler);
session_start();
$response = [];
for ($round = 0; $round < $request['round_count']; $round++) {
    $data = generate_data('vvaopmrrebbql');
    $seen = $ids = [];
    collect_identities(unserialize($data), $seen, $ids);
    $response['graphs'][] = [bin2hex($data), $ids];
    $response['dumps'][] = capture_dumps(generate_data('vvaaopre'));

    $_SESSION = [];
    $generator = new ValueGenerator('vaopmreb');
    foreach (['user', 'é x', 'a:1;"'] as $name) $generator->fill_element($_SESSION[$name], 3);
    $response['sessions'][] = bin2hex(session_encode());
}
$response['floats'] = capture_dumps(serialize(array_map('generate_float', range(1, 20 * $request['round_count']))));
foreach ($request['data'] as $group => $inputs) $response[$group] = array_map('reserialize_data', $inputs);
foreach ($request['sessions'] as $hex) {
    $_SESSION = [];
    session_decode(hex2bin($hex));
    $response['zhash_sessions'][] = bin2hex(session_encode());
}
echo json_encode($response);
