"""Small translated documents for tests."""

from app.alignment.sentence_links import Sentence
from app.bitext.model import BitextLink, LinkState
from tm.text.tagged import TaggedText

PUMP = [
    ("Installing the Aquaflow P200 pump", "Die Pumpe Aquaflow P200 installieren"),
    ("Press <b>Start</b> and then <i>Menu</i>.", "Drücken Sie vor <i>Menü</i> auf <b>Start</b>."),
    ("The pump delivers 350 litres per minute at 4 bar.", "Die Pumpe fördert 350 Liter pro Minute bei 4 bar."),
    ("Never run the motor dry!", "Lassen Sie den Motor nie trocken laufen!"),
    ("Replace the filter F17 every 6 months.", "Ersetzen Sie den Filter F17 alle 6 Monate."),
    ("aquaflow --reset 12", "aquaflow --reset 12"),
    ("Is the pressure below 2 bar?", "Liegt der Druck unter 2 bar?"),
    ("Call the Aquaflow service on 0800 4711.", "Rufen Sie den Aquaflow-Service unter 0800 4711 an."),
]
GARDEN = [
    ("Roses", "Rosen"),
    (
        "Plant tulips in October, 15 cm deep, in groups of 9 or 11.",
        "Pflanzen Sie Tulpen im Oktober 15 cm tief, in Gruppen von 9 oder 11.",
    ),
    ("Lavender from Provence likes sun.", "Lavendel aus der Provence mag Sonne."),
    (
        "In 1867 Guillot bred the rose La France in Lyon, and gardeners all over Europe soon copied him.",
        "1867 züchtete Guillot in Lyon die Rose La France, und Gärtner in ganz Europa taten es ihm bald nach.",
    ),
    ("Water at 7 in the morning.", "Gießen Sie um 7 Uhr morgens."),
    ("Compost", "Kompost"),
    (
        "Turn the heap after 90 days, when it has cooled to 25 degrees.",
        "Wenden Sie den Haufen nach 90 Tagen, wenn er auf 25 Grad abgekühlt ist.",
    ),
]


def write_html(path, pairs, side):
    path.parent.mkdir(parents=True, exist_ok=True)
    body = "".join(f"<p>{pair[side]}</p>\n" for pair in pairs)
    path.write_text(f'<html><head><meta charset="utf-8"></head><body>{body}</body></html>', encoding="utf-8")
    return path


def make_link(source, target, confidence=0.9, state=LinkState.AUTOMATIC):
    """Return a link of two iterables of sentence texts."""
    cells = (tuple(Sentence(TaggedText.parse(text)) for text in texts) for texts in (source, target))
    return BitextLink(tuple(cells), confidence, state)


def parse_links(notation):
    """Parse "a:A bc:B :C", in which each letter is a sentence."""
    return [make_link(*item.split(":")) for item in notation.split()]


def format_links(links):
    """Invert `parse_links`, with a suffix for each state but automatic: ! reviewed, ~ stale and - deleted."""
    marks = {LinkState.REVIEWED: "!", LinkState.STALE: "~", LinkState.DELETED: "-"}
    return " ".join(
        ":".join("".join(str(s.text) for s in cell) for cell in link.sides) + marks.get(link.state, "")
        for link in links
    )
