"""A generated English-Spanish corpus whose correct links are known. Adjectives and nouns swap positions."""

from itertools import product

VERBS = {"open": "abre", "close": "cierra", "clean": "limpia", "remove": "quita"}
ADJECTIVES = {"red": "roja", "small": "pequeña", "old": "vieja", "heavy": "pesada"}
NOUNS = {"door": "puerta", "box": "caja", "window": "ventana", "pump": "bomba", "lid": "tapa"}
LINKS = [(0, 0), (1, 1), (2, 3), (3, 2), (4, 4)]

PAIRS = [
    *(
        (f"{verb} the {adjective} {noun} .", f"{VERBS[verb]} la {NOUNS[noun]} {ADJECTIVES[adjective]} .")
        for verb, adjective, noun in product(VERBS, ADJECTIVES, NOUNS)
    ),
    *((f"{verb} the {noun} .", f"{VERBS[verb]} la {NOUNS[noun]} .") for verb, noun in product(VERBS, NOUNS)),
]
