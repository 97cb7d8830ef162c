"""The public containers: OrderedZHash, Counter, defaultdict and LRUCache."""
