"""The contract of every connector. Apertium is the real program; the others use mock servers."""

import logging
import re
import socket
import time
import traceback
from contextlib import closing
from email.utils import formatdate

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mt_connectors.protocol import EngineError, Failure, Request
from mt_connectors.services import ServiceConfig, get_services, iter_batches, open_service
from mt_connectors.tags import has_valid_tags
from tests.mt_connectors.services import servers
from tests.mt_connectors.services.conftest import EN_ES, needs_apertium, translate_sources
from tests.mt_connectors.services.servers import DROP, HANG, KEY, MockResponse, run_server
from tm.text.languages import LanguagePair
from tm.text.tagged import Code, CodeKind, TaggedText

WEB_SERVERS = [
    servers.DeepL, servers.Google, servers.Microsoft,
    servers.LibreTranslate, servers.Chat, servers.OpusCat,
]  # fmt: skip
API_KEY_SERVERS, BATCH_SERVERS, MARKUP_SERVERS = (WEB_SERVERS[:5], WEB_SERVERS[:4], [*WEB_SERVERS[:3], servers.Chat])


def parametrize_servers(server_classes):
    return pytest.mark.parametrize("server", server_classes, indirect=True, ids=lambda server_class: server_class.kind)


@pytest.fixture(params=WEB_SERVERS, ids=lambda server_class: server_class.kind)
def server(request):
    return request.param()


@pytest.fixture
def engine(server, connect):
    return connect(server)


@pytest.fixture(
    params=[*WEB_SERVERS, pytest.param(None, marks=needs_apertium)],
    ids=lambda server_class: server_class.kind if server_class else "apertium",
)
def any_engine(request, connect):
    return connect(request.param()) if request.param else request.getfixturevalue("apertium")


def capture_engine_error(engine, *sources, **options):
    with pytest.raises(EngineError) as raised:
        translate_sources(engine, *(sources or ["one"]), **options)
    error = raised.value
    assert str(error).startswith("Work ")
    assert str(error).endswith(".")
    assert "\n" not in str(error)
    return error


def test_the_suite_covers_every_built_in_service():
    assert {server_class.kind for server_class in WEB_SERVERS} | {"apertium"} == set(get_services())


# Apertium leaves unknown words unchanged, and the mock servers upper-case them.
ROUND_TRIP_SOURCES = [
    "Zib {1>wug<1} dax.",
    "Zib {1>wug {2>fep<2} blik<1}, dax {3} tov.",
    "  Zib wug\u00a0\n",
    "{1>Zib wug<1}",
    "{1> Zib wug <1}",
    "Zib{1> wug <1}dax",
    "Zib wug{1}dax fep",
    "{1} zib wug {2}",
    "Zib ({1}) wug",
    "Zib<1} wug {2>dax",
    "Zib {1>wug {2>dax<1} fep<2} tov",
    "Zib wug\ndax\tfep",
    "Zib\x0bwug\x00dax",
    "Zib < wug && dax > \"fep\" 'tov' &lt; &zib=1&gt=2",
    'Zib <zq id="0">wug</zq> ]]> {1>dax<1} <!-- fep',
    "Zib [wug] ^dax$ @fep /tov \\ {blik} ~zib *wug #dax 日本語 😀",
]


def test_codes_whitespace_and_special_characters_round_trip(any_engine):
    results = translate_sources(any_engine, *ROUND_TRIP_SOURCES)
    assert [text.upper() for text in results] == [text.upper() for text in ROUND_TRIP_SOURCES]


def test_text_resembling_placeholder_markup_is_preserved(any_engine):
    text = '<g id="0"> <x id="1"/> <span id="0"> <br> </p> [[t:9]] '
    (result,) = translate_sources(any_engine, text + "{1>zib<1}")
    assert result.count("<") == text.count("<") + 1
    assert result.upper().endswith("[[T:9]] {1>ZIB<1}")


def test_outputs_match_requests_in_order_and_blank_ones_are_none(any_engine):
    results = translate_sources(any_engine, "zib 1", "", "{1}", "zib 2", " {1> <1}\u200b", "zib 1")
    assert [text and text.upper() for text in results] == [
        "ZIB 1", None, None, "ZIB 2", None, "ZIB 1",
    ]  # fmt: skip
    assert translate_sources(any_engine) == []


PIECES = ["zib", "white", "house", " ", " ", ".", "<", "&", "\n", "日", "{1>", "<1}", "{2>", "<2}"]


@settings(max_examples=25)
@given(pieces=st.permutations([*PIECES, "{3}", "{4}"]), length=st.integers(4, 16))
def test_any_code_order_gives_valid_output(any_engine, pieces, length):
    source = TaggedText.parse("zib" + "".join(pieces[:length]))
    (output,) = any_engine.translate([Request(source)], EN_ES)
    assert has_valid_tags(source, output.target)


def test_missing_language_is_reported(any_engine):
    error = capture_engine_error(any_engine, languages=LanguagePair("en", ""))
    assert (error.failure, str(error)) == (Failure.LANGUAGE, "Work must be told both languages.")


def test_blank_and_repeated_segments_are_not_sent(server, engine):
    translate_sources(engine, "", "{1}", " {1> <1} ")
    assert server.requests == []
    translate_sources(engine, "one", "one")
    assert [len(texts) for texts in server.texts] == [1]


def test_native_markup_is_not_sent_and_is_restored(server, engine):
    codes = [Code(kind, 7, "link", "href=private", "bpt-private") for kind in CodeKind]
    source = TaggedText.of("see ", codes[0], "this", codes[1], " page ", codes[2])
    (output,) = engine.translate([Request(source)], EN_ES)
    assert output.target.parts == ("SEE ", codes[0], "THIS", codes[1], " PAGE ", codes[2])
    (call,) = server.requests
    assert "private" not in call.target + call.raw_body.decode()


@parametrize_servers(BATCH_SERVERS)
@pytest.mark.parametrize(("count", "text"), [(1100, "a"), (60, "語&" * 400)], ids=["many", "long"])
def test_batches_stay_within_the_limits(server, engine, count, text):
    sources = [f"{text} {number}" for number in range(count)]
    assert translate_sources(engine, *sources) == [text.upper() for text in sources]
    assert len(server.requests) == len(server.texts) > 1
    assert max(map(len, server.texts)) > 1


def test_each_planned_batch_is_one_request(server, engine):
    requests = [Request(TaggedText.of(f"{'word ' * 100}{number}")) for number in range(55)]
    groups = list(iter_batches(engine, requests))
    assert [request for group in groups for request in group] == requests
    engine.translate(requests, EN_ES)
    assert [len(texts) for texts in server.texts] == [len(group) for group in groups]


@parametrize_servers(BATCH_SERVERS)
def test_batch_rejected_as_too_large_is_halved(server, engine):
    server.queued_responses = [server.too_large]
    assert translate_sources(engine, "a", "b", "c", "d") == ["A", "B", "C", "D"]
    assert [len(texts) for texts in server.texts] == [2, 2]


def test_segment_rejected_as_too_large_has_no_translation(server, engine):
    server.queued_responses = [server.too_large]
    assert translate_sources(engine, "a") == [None]
    assert translate_sources(engine, "b") == ["B"]


def test_translated_segments_are_not_resent_after_a_partial_failure(server, engine):
    sources = [f"{'word ' * 100}{number}" for number in range(55)]
    server.queued_responses = [None, MockResponse(400)]
    capture_engine_error(engine, *sources)
    assert translate_sources(engine, *sources) == [text.upper() for text in sources]
    assert sum(map(len, server.texts)) == len(sources)


LANGUAGE_CODES = {
    #          en-GB,  pt-BR,   pt-PT,   zh-CN,     zh-TW,     nb-NO, es-MX
    "deepl": ["EN", "PT-BR", "PT-PT", "ZH-HANS", "ZH-HANT", "NB", "ES-419"],
    "google": ["en", "pt", "pt-PT", "zh-CN", "zh-TW", "no", "es"],
    "microsoft": ["en", "pt", "pt-pt", "zh-Hans", "zh-Hant", "nb", "es"],
    "libretranslate": ["en", "pt-BR", "pt", "zh-Hans", "zh-Hant", "nb", "es"],
    "openai": ["en-GB", "pt-BR", "pt-PT", "zh-CN", "zh-TW", "nb-NO", "es-MX"],
    "opuscat": ["en", "por", "por", "cmn_Hans", "cmn_Hant", "nob", "spa"],
}


def test_languages_are_mapped_to_service_codes(server, engine):
    for target in ("pt-BR", "pt-PT", "zh-CN", "zh-TW", "nb-NO", "es-MX"):
        translate_sources(engine, "one", languages=LanguagePair("en-GB", target))
    assert [server.pairs[0][0], *(target for _, target in server.pairs)] == LANGUAGE_CODES[server.kind]


@parametrize_servers([server_class for server_class in WEB_SERVERS if server_class is not servers.Chat])
@pytest.mark.parametrize(("source", "target"), [("en", "qaa"), ("qaa", "de")])
def test_error_names_the_unsupported_language(server, engine, source, target):
    error = capture_engine_error(engine, languages=LanguagePair(source, target))
    assert error.failure is Failure.LANGUAGE
    assert str(error) == f"Work does not translate {source} into {target}."


TAG_CORRUPTIONS = {
    "lost": lambda text: re.sub("<[^>]*>", "", text),
    "doubled": lambda text: text + text,
    "unknown": lambda text: text.replace('id="', 'id="9'),
    "unclosed": lambda text: text.replace("</", "<"),
    "reversed": lambda text: "".join(reversed(re.split("(<[^>]*>)", text))),
}


@parametrize_servers(MARKUP_SERVERS)
@pytest.mark.parametrize("corruption", TAG_CORRUPTIONS)
def test_corrupt_tags_are_repaired(server, engine, corruption):
    server.rewrite = TAG_CORRUPTIONS[corruption]
    source = TaggedText.parse("one {1>two {2>three<2}<1} {3} four")
    (output,) = engine.translate([Request(source)], EN_ES)
    assert has_valid_tags(source, output.target)
    assert set(re.sub("ONE|TWO|THREE|FOUR", "", output.target.plain)) == {" "}


def test_an_empty_translation_is_none(server, engine):
    server.rewrite = lambda text: " "
    assert translate_sources(engine, "one {1}") == [None]


def test_unexportable_characters_are_removed(server, engine):
    server.rewrite = lambda text: text.replace(" ", "\ud800").replace("-", "\x00")
    assert translate_sources(engine, "one two-three") == ["ONE TWO THREE"]


MALFORMED_BODIES = [
    b"<html>Sign in</html>", b"\xff\xfe\xfd", b"[" * 100_000, None, 7, "text", [], {}, [None],
    {"translations": [{"text": 7}], "translatedText": [7], "translation": 7, "choices": [7]},
    {"translations": "x", "translatedText": "x", "choices": [{"message": {"content": 7}}]},
]  # fmt: skip


def test_malformed_response_is_rejected(server, engine):
    for body in MALFORMED_BODIES:
        server.queued_responses = [MockResponse(200, body)]
        assert capture_engine_error(engine).failure is Failure.REPLY


@parametrize_servers(BATCH_SERVERS)
def test_response_with_too_few_translations_is_rejected(server, engine):
    translate_texts = server.translate_texts
    server.translate_texts = lambda texts, *rest: translate_texts(texts[1:], *rest)
    assert "1 translations for 2 texts" in str(capture_engine_error(engine, "a", "b"))


def test_transient_errors_are_retried_with_exponential_backoff(server, engine, retry_delays):
    server.queued_responses = [MockResponse(503), DROP, server.rate_limited]
    assert translate_sources(engine, "one") == ["ONE"]
    assert [int(delay) for delay in retry_delays] == [1, 2, 4]


def test_retry_after_is_parsed_as_seconds_or_date(server, engine, retry_delays):
    values = ["9", formatdate(time.time() + 55, usegmt=True), "soon"]
    server.queued_responses = [MockResponse(429, headers={"Retry-After": value}) for value in values]
    assert translate_sources(engine, "one") == ["ONE"]
    assert retry_delays == [9, pytest.approx(40, abs=15), pytest.approx(4.2, abs=0.2)]


def test_long_retry_after_fails_immediately(server, engine, retry_delays):
    server.queued_responses = [MockResponse(429, headers={"Retry-After": "3600"})]
    assert capture_engine_error(engine).failure is Failure.QUOTA
    assert retry_delays == []


def test_rate_limit_is_retried_for_a_minute_and_then_reported(server, engine, retry_delays):
    server.queued_responses = [server.rate_limited] * 20
    error = capture_engine_error(engine)
    assert (error.failure, "rate limit" in str(error)) == (Failure.QUOTA, True)
    assert 60 < sum(retry_delays) <= 70


def test_persistent_server_error_is_reported(server, engine):
    server.queued_responses = [MockResponse(500, {"message": "Down for\nrepairs."})] * 20
    error = capture_engine_error(engine)
    assert error.failure is Failure.CONNECTION
    assert str(error) == "Work is out of service (HTTP 500: Down for repairs)."
    assert len(server.requests) == 4


@parametrize_servers(API_KEY_SERVERS)
def test_exceeded_quota_is_reported_without_retrying(server, engine):
    server.queued_responses = [server.quota_exceeded]
    error = capture_engine_error(engine)
    assert (error.failure, "quota" in str(error)) == (Failure.QUOTA, True)
    assert len(server.requests) == 1


def test_unresponsive_server_times_out_without_retry(server, engine, retry_delays):
    translate_sources(engine, "the languages are looked up now")
    server.queued_responses, engine.seconds = [HANG], 0.05
    error = capture_engine_error(engine)
    assert (error.failure, "did not answer" in str(error)) == (Failure.CONNECTION, True)
    assert retry_delays == []


def test_connection_error_names_the_host(server, monkeypatch):
    monkeypatch.setenv("CAESURA_KEY_WORK", KEY)
    with socket.socket() as non_listening_socket:
        non_listening_socket.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{non_listening_socket.getsockname()[1]}"
        with closing(open_service(ServiceConfig("Work", server.kind, f"http://{host}", "m"))) as engine:
            error = capture_engine_error(engine)
    assert error.failure is Failure.CONNECTION
    assert f"cannot be reached at {host}" in str(error)
    assert error.__context__ is None


@parametrize_servers(API_KEY_SERVERS)
def test_a_missing_or_wrong_key_is_reported_and_a_corrected_one_used(server, engine, monkeypatch):
    server.key = KEY
    monkeypatch.delenv("CAESURA_KEY_WORK")
    missing_key_error = capture_engine_error(engine)
    assert (missing_key_error.failure, "CAESURA_KEY_WORK" in str(missing_key_error)) == (Failure.KEY, True)
    monkeypatch.setenv("CAESURA_KEY_WORK", "mistyped")
    wrong_key_error = capture_engine_error(engine)
    assert (wrong_key_error.failure, "refused the key" in str(wrong_key_error)) == (Failure.KEY, True)
    monkeypatch.setenv("CAESURA_KEY_WORK", KEY)
    assert translate_sources(engine, "one") == ["ONE"]


@parametrize_servers(API_KEY_SERVERS)
@pytest.mark.parametrize("status", [200, 400, 401, 404, 429, 500])
def test_key_is_redacted_even_if_the_server_echoes_it(server, engine, caplog, status):
    caplog.set_level(logging.DEBUG)
    message = f"Bad '{KEY}', that is {KEY[:8]}***{KEY[-4:]}"
    server.queued_responses = [MockResponse(status, {"error": {"message": message}})] * 20
    error = capture_engine_error(engine)
    visible_texts = [repr(error), *traceback.format_exception(error), repr(engine), caplog.text]
    assert not any(KEY[:8] in text for text in visible_texts + [call.target for call in server.requests])
    assert error.__context__ is None


def test_a_redirect_is_not_followed(server, engine):
    with run_server(type(server)()) as redirect_server:
        server.queued_responses = [MockResponse(307, headers={"Location": redirect_server.url + redirect_server.route})]
        assert "redirects" in str(capture_engine_error(engine))
        assert redirect_server.requests == []


def test_local_server_bypasses_the_proxy(server, engine, monkeypatch):
    with run_server(servers.MockServer()) as proxy:
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", proxy.url)
        assert translate_sources(engine, "one") == ["ONE"]


def test_url_may_end_in_any_prefix_of_the_route(server, connect):
    path_parts = server.route.split("/")
    for end in range(1, len(path_parts) + 1):
        engine = connect(type(server)(), "/".join(path_parts[:end]) + "/")
        assert translate_sources(engine, "one") == ["ONE"]
