import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.nlp.sentences import find_sentence_spans, validate_srx
from tm.errors import InputError
from tm.text.tagged import TaggedText

SEGMENTATION_CASES = [
    ("en", "Dr. Smith met Mrs. Jones.|They left."),
    ("en", "See Fig. 3 for details.|It is clear."),
    ("en", "Use a tool, e.g. a hammer.|Then stop."),
    ("en", "It costs $3.50 per kg.|That is cheap."),
    ("en", "He said, “Stop.”|Then he left."),
    ("en", "“Are you sure?” she asked.|He nodded."),
    ("en", "The U.S. Government agreed.|So did Canada."),
    ("en", "J. R. R. Tolkien wrote it.|It sold well."),
    ("en", "1. Open the lid."),
    ("en", "Visit www.example.com.|It is free."),
    ("en", "Acme Inc. is large.|It has approx. 500 staff."),
    ("en", "Press OK.|The dialog closes."),
    ("en", "Save the file (see p. 4).|Close it."),
    ("en", "Wait...|What happened?"),
    ("en", "He said: “It is late.|We must go.|Come along.”|She agreed."),
    ("en", "Version 2.1 is out.|Update now!"),
    ("en", "It's the users' choice.|Don't change it.|It's theirs."),
    ("en", "Could not open %s.|%d files remain."),
    ("en", "Step 1.|Open the lid."),
    ("en", "Meet at 5 p.m. on Monday.|Be early."),
    ("en", "2.3. Scope of the work"),
    ("en", "Order No. 5 is late.|Call us."),
    ("en", "It failed.|iOS is not supported."),
    ("en", 'Use a 5" disk.|Or a 3" disk.'),
    ("de", "Am 3. Oktober ist Feiertag.|Wir bleiben zu Hause."),
    ("de", "Das gilt z. B. für Äpfel.|Birnen nicht."),
    ("de", "Siehe Abb. 3 bzw. Tab. 4.|Danach weiter."),
    ("de", "Im 19. Jahrhundert war es so.|Heute nicht."),
    ("de", "„Kommst du?“, fragte er.|Sie nickte."),
    ("de", "Er sagte: „Geh.“|Sie ging."),
    ("de", "Prof. Dr. Müller kommt ca. 10 Min. später.|Bitte warten."),
    ("de", "Es war 1990.|Dann kam die Wende."),
    ("de", "Er wohnt im 2. Stock.|Sie nicht."),
    ("de", "Gemäß § 5 Abs. 2 Nr. 3 gilt das.|Sonst nicht."),
    ("fr", "M. Dupont est là.|Il attend."),
    ("fr", "Vraiment ?|Oui !"),
    ("fr", "Il a dit : « Partez. »|Nous sommes partis."),
    ("fr", "Voir p. 12, cf. annexe.|Merci."),
    ("es", "El Sr. García llegó.|¿Dónde está?|¡Aquí!"),
    ("es", "Vive en EE. UU. desde 2010.|Le gusta."),
    ("it", "Il dott. Rossi è qui.|Aspetta."),
    ("pt", "O Sr. Silva chegou.|Ele espera."),
    ("nl", "Dhr. Jansen is er, d.w.z. bijna.|Hij wacht."),
    ("pl", "Prof. Nowak mieszka przy ul. Długiej.|Jest tam."),
    ("ru", "Он живёт на ул. Ленина, т. е. рядом.|Это близко."),
    ("cs", "Dne 3. května přijel.|Pak odjel."),
    ("sv", "Det gäller t.ex. äpplen.|Inte päron."),
    ("fi", "Hän tuli 3. toukokuuta.|Sitten lähti."),
    ("tr", "Dr. Yılmaz geldi.|Bekliyor."),
    ("ja", "これはペンです。|あれは本です。"),
    ("ja", "彼は「行きます。」と言った。|私は残った。"),
    ("zh", "今天下雨。|我们在家！|你呢？"),
    ("zh", "他说：“走吧。”|我们走了。"),
    ("ko", "안녕하세요.|반갑습니다."),
    ("ar", "هل أنت هنا؟|نعم أنا هنا."),
    ("hi", "यह किताब है।|वह कलम है।"),
    ("el", "Τι κάνεις;|Είμαι καλά."),
    ("he", "זה ספר.|זה עט."),
    ("hy", "Սա գիրք է։|Դա գրիչ է։"),
    ("hy", "Սա գիրք է:|Դա գրիչ է:"),
    ("ka", "ეს წიგნია.|ის კალამია."),
    # Abbreviations, with and without a word list for the language.
    ("ru", "Данные в табл. 2 и на стр. 14 устарели.|Обновите их."),
    ("uk", "Див. рис. 7 у додатку.|Це все."),
    ("af", "Ons sien mev. Venter môre.|Sy wag."),
    ("hi", "प्रो. गुप्ता कल आएँगे।|हम तैयार हैं।"),
    ("hi", "यह घर है.|राम वहाँ है."),
    ("th", "เกิดเมื่อ ค.ศ. 1990 ที่กรุงเทพฯ"),
    ("fi", "Käytä esim. Firefoxia.|Se toimii."),
    ("hu", "Ott volt dr. Szabó is.|Elmentek."),
    ("hr", "Vidi str. 5 i npr. Split.|To je sve."),
    ("nb", "Se f.eks. Oslo og jf. Bergen.|Det er alt."),
    ("he", "ראו עמ. 5 בספר.|זה הכול."),
    ("te", "డా. రావు వచ్చారు."),
    ("vi", "Tôi sống ở TP. Hồ Chí Minh.|Anh ấy ở Tp. Huế."),
    # Scripts without spaces between words.
    ("th", "สวัสดีครับ|ผมเห็นว่าอากาศดี จึงออกไปเดินเล่น|อย่างไรก็ตาม ฝนอาจจะตก"),
    ("th", "ไปด้วยกันไหม|เรารออยู่ (ขอบคุณค่ะ คุณใจดีมาก)"),
    ("th", "เมื่อนึกถึงพระเจ้า เขาก็ถามว่าดีหรือไม่ และรักษา คุณภาพของงาน"),
    ("lo", "ມື້ນີ້ອາກາດດີ.|ດຣ. ສົມພອນ ເກີດໃນປີ ຄ.ສ. 1990 ຢູ່ວຽງຈັນ."),
    ("km", "ថ្ងៃនេះអាកាសធាតុល្អ។|ខ្ញុំកើតនៅ គ.ស. ១៩៩០។"),
    ("my", "မိုးရွာလျှင်၊ အိမ်မှာနေမယ်။|သူလာမယ်။"),
    # Words that are abbreviations only elsewhere.
    ("nl", "Koel af tot 4 °C.|De saus wordt dik."),
    ("nl", "Hij slaapt al.|Morgen werkt hij."),
    ("de", "Er ging weg.|Peter blieb."),
    ("en", "Use a pen.|Sign here."),
    ("en", "Choose plan B.|Then pay."),
    ("he", "נולד ב%(city)s.|גר בחיפה."),
    # Ordinals and dates.
    ("tr", "Bu yıl 12. Ankara Film Festivali yapıldı.|Kral III. Selim değil."),
    ("tr", "Sonuç 12.|Bu yeterli."),
    ("hu", "Ez a XIV. Nemzeti Tárlat és a 2. Országos Verseny."),
    ("pl", "To 15. Międzynarodowy Festiwal.|Trwa."),
    ("ko", "행사는 2019. 11. 3. 부산에서 열렸다.|끝났다."),
    ("en", "The answer is 12.|Nobody knew."),
    # Footnote marks.
    ("en", "Prices rose.7|Wages fell.³|Rents held.[2]|He said “no.”14|Few agreed.3,4|It ended."),
    ("ru", "Цены выросли.¹|Зарплаты упали."),
    ("en", "See Fig.3 Panel A and version 2.1 Beta."),
    # Brackets and reported speech.
    ("en", "(This is optional. You may skip it.)|Go on."),
    ("ru", "Ты готов? — спросил он.|Она кивнула."),
    ("ko", "그는 “간다.”라고 말했다.|나는 남았다."),
    ("ja", "保存しますか?|後で戻せます。"),
]
SRX_RULES = r"""<srx xmlns="http://www.lisa.org/srx20" version="2.0"><header cascade="yes"/><body>
<languagerules><languagerule languagerulename="Legal">
<rule break="no"><beforebreak>\Qet al.;\E</beforebreak></rule>
<rule><beforebreak>;</beforebreak><afterbreak>\s</afterbreak></rule>
</languagerule></languagerules>
<maprules><languagemap languagepattern="EN.*" languagerulename="Legal"/></maprules></body></srx>"""


def split_sentences(notation, language="en", srx=None):
    text = TaggedText.parse(notation)
    return [str(text[start:end]) for start, end in find_sentence_spans(text, language, srx)]


@pytest.mark.parametrize(("language", "delimited_text"), SEGMENTATION_CASES)
def test_sentences_are_split_at_expected_boundaries(language, delimited_text):
    text = delimited_text.replace("|", "" if language in ("ja", "zh") else " ")
    assert split_sentences(text, language) == delimited_text.split("|")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("  😀 One.  Two.\n", ["😀 One.", "Two."]),
        ("{1>One. <1}Two.{2} {3>Three. Four.<3}", ["{1>One. <1}", "Two.{2}", "{3>Three.", "Four.<3}"]),
        ("One.{1}Two. {2} Files remain. {3}", ["One.{1}", "Two.", "{2} Files remain. {3}"]),
        ("Ask {1>Dr<1}. Smith.", ["Ask {1>Dr<1}. Smith."]),
        ("{1}", ["{1}"]),
        ("One\n\nTwo\nthree", ["One", "Two\nthree"]),
        ("Sold.{1>12<1} Next.", ["Sold.{1>12<1}", "Next."]),
        (" ", []),
    ],
)
def test_codes_stay_with_their_sentence_and_outer_whitespace_is_excluded(text, expected):
    assert split_sentences(text) == expected


FRAGMENTS = ["Go", "on", " ", ". ", ".", "。", "\n\n", '"', "」", "»", "{1>", "<1}", "{2}", "😀", "3"]


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=14), st.sampled_from(["en", "de", "ja", ""]))
def test_segmentation_drops_only_whitespace(fragments, language):
    text = "".join(fragments)
    assert "".join("".join(split_sentences(text, language)).split()) == "".join(text.split())


def test_custom_srx_rules_override_built_in_rules_for_mapped_languages():
    text = "Roe et al.; one; two. Three."
    assert split_sentences(text, "en-GB", SRX_RULES.encode()) == ["Roe et al.; one;", "two. Three."]
    assert split_sentences("Eins; zwei. Drei.", "de", SRX_RULES.encode()) == ["Eins; zwei.", "Drei."]


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("<tmx/>", "not an SRX file"),
        (SRX_RULES[:-3], "not well-formed"),
        (SRX_RULES.replace(">;<", ">(;<"), "line 4: a rule is not a valid regular expression"),
        (SRX_RULES.replace('"Legal"/>', '"Other"/>'), "line 6: no language rule is named “Other”"),
        ("<srx/>", "no rules"),
    ],
    ids=["root", "xml", "pattern", "name", "empty"],
)
def test_invalid_srx_is_rejected_with_cause(rules, message):
    with pytest.raises(InputError, match=message):
        validate_srx(rules.encode())


def test_stored_paragraph_exports_after_the_sentence_rules_change(cli, tmp_path, monkeypatch):
    text = "ມື້ນີ້ອາກາດດີ. ພວກເຮົາໄປຕະຫຼາດ."
    (path := tmp_path / "a.txt").write_text(text, encoding="utf-8")
    with monkeypatch.context() as patch:
        patch.setattr("app.nlp.boundaries.find_sentence_ends", lambda *_: [])
        cli("import", path, "--project", "P", "--source-lang", "lo", "--target-lang", "en")
    assert len(find_sentence_spans(TaggedText.of(text), "lo")) == 2
    cli("pretranslate", "P", "--pseudo")
    cli("export", "P", "--out", tmp_path / "out")
    assert (tmp_path / "out" / "a.txt").read_text(encoding="utf-8") == f"⟦{text}⟧"
