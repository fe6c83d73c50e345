"""Names by a language model, which a local server imitates."""

import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from running import fit_in
from tickets import findings, read_rows, theme_of, tickets

from gensim_ot import TextModel
from gensim_ot.app.cli.commands import main

llm = pytest.importorskip("llm")

TEXTS = [row[1] for row in tickets()]


def data_in(prompt):
    return json.loads(prompt[prompt.index("{") : prompt.rindex("}") + 1])


def by_theme(prompt):
    theme = theme_of(data_in(prompt)["words"][0])
    return f'<think>Name: no</think>Sure!\n**Name:** "All about {theme}"\nDescription: On {theme}.'


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        prompt = request["messages"][-1]["content"]
        self.server.requests.append(request)
        self.server.prompts.append(prompt)
        reply = self.server.reply(prompt)
        if isinstance(reply, int):
            self.send(reply, {"error": {"message": f"No, with {reply}"}})
            return
        message = {"role": "assistant", "content": reply}
        reason = "content_filter" if reply is None else "stop"
        choice = {"index": 0, "message": message, "finish_reason": reason}
        usage = dict.fromkeys(("prompt_tokens", "completion_tokens", "total_tokens"), 1)
        self.send(200, {"id": "1", "choices": [choice], "usage": usage})

    def send(self, status, body):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("X-Should-Retry", "false")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.reply = by_theme
        server.prompts = []
        server.requests = []
        model = {"model_id": "local", "model_name": "local", "aliases": ["nickname"]}
        model["api_base"] = f"http://127.0.0.1:{server.server_port}/v1"
        (tmp_path / "extra-openai-models.yaml").write_text(json.dumps([model]))
        monkeypatch.setenv("LLM_USER_PATH", str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return fit_in(tmp_path_factory.mktemp("fit"), tickets())


@pytest.fixture
def out(original, tmp_path):
    return shutil.copytree(original, tmp_path / "out")


def name(out, *flags):
    return main(["name", str(out), "--llm", "local", *flags])


def by_number(out, column):
    return [row[column] for row in sorted(read_rows(out / "topics.csv"), key=lambda r: r["topic"])]


def test_it_says_what_it_sends_and_keeps_the_users_names(out, server, capsys):
    themes = list(map(theme_of, by_number(out, "name")))
    assert main(["rename", str(out), "1=Mine"]) == name(out) == 0
    assert "Sending to local, for each of 2 topics" in capsys.readouterr().err
    assert by_number(out, "name") == [f"All about {themes[0]}", "Mine", f"All about {themes[2]}"]
    assert findings(out / "report.html")["topics"][2]["description"] == f"On {themes[2]}."
    first, second = map(data_in, server.prompts)
    assert set(first["examples"]) <= set(TEXTS)
    assert set(second["neighbours"]) == {"Mine", f"All about {themes[0]}"}

    assert main(["drop", str(out), "0"]) == 0
    assert by_number(out, "description")[1] == f"On {themes[2]}."
    assert main(["undo", str(out)]) == main(["undo", str(out)]) == 0
    assert "All about" not in str(by_number(out, "name"))
    assert set(by_number(out, "description")) <= set(TEXTS)


def test_a_dry_run_prints_the_prompts_and_no_quotation_need_be_sent(out, server, capsys):
    assert name(out, "--dry-run", "--quotations", "0") == 0
    assert not server.prompts
    printed = capsys.readouterr().out
    assert name(out, "--quotations", "0") == 0
    assert server.prompts[0] in printed
    assert [data_in(prompt)["examples"] for prompt in server.prompts] == [[], [], []]


@pytest.mark.parametrize(
    "replies",
    [
        ["Name: One", 401],
        ["Name: One", 429],
        ["Name: One", 503],
        [400] * 3,
        ["I cannot help"] * 6,
        ["Name: " + "long " * 20] * 6,
    ],
)
def test_a_failure_leaves_the_folder_as_it_was(out, server, replies):
    before = {path: path.read_bytes() for path in out.iterdir()}
    server.reply = lambda _: replies[len(server.prompts) - 1]
    assert name(out) == 1
    assert len(server.prompts) == len(replies)
    assert {path: path.read_bytes() for path in out.iterdir()} == before


def test_replies_stay_text_and_names_differ(out, server, capsys):
    before = by_number(out, "name")
    server.reply = lambda _: "Name: =1+1</script>\x1b[2J\nDescription: @SUM(A1)<img src=x>"
    assert name(out) == 0
    assert by_number(out, "name") == ["'=1+1</script>[2J", *before[1:]]
    assert by_number(out, "description")[0] == "'@SUM(A1)<img src=x>"
    assert findings(out / "report.html")["topics"][0]["name"] == "=1+1</script>[2J"
    assert "topics [1, 2]" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("refusal", "refused"),
    [(400, 0), (403, 2), (None, 0), ("I'm sorry, but I can't help with that", 2)],
)
def test_a_refused_topic_keeps_its_name_and_the_others_get_theirs(
    out, server, capsys, refusal, refused
):
    before = by_number(out, "name")
    expected = [f"All about {theme_of(old_name)}" for old_name in before]
    expected[refused] = before[refused]

    def filtered(prompt):
        is_refused = theme_of(data_in(prompt)["words"][0]) == theme_of(before[refused])
        return refusal if is_refused else by_theme(prompt)

    server.reply = filtered
    assert name(out) == 0
    assert by_number(out, "name") == expected
    said = capsys.readouterr().err
    assert f"topics [{refused}]" in said
    assert ("No, with" in said) == isinstance(refusal, int)


def test_a_plugins_refusal_is_one_topics_and_a_missing_key_ends_the_call(out, server, monkeypatch):
    class Plugin(llm.Model):
        model_id = "local"

        def execute(self, prompt, stream, response, conversation):
            reply = by_theme(prompt.prompt)
            if "login" in reply:
                raise self.error
            yield reply

    monkeypatch.setattr(llm, "get_model", lambda name: Plugin())
    Plugin.error = llm.NeedsKeyException("No key")
    assert name(out) == 1
    Plugin.error = llm.ModelError("Blocked")
    assert name(out) == 0
    assert {"All about billing", "All about delivery"} < set(by_number(out, "name"))


@pytest.mark.parametrize("model", ["local", "nickname"])
def test_options_saved_with_llm_are_used(out, server, model):
    from llm.cli import cli

    cli(["models", "options", "set", "local", "temperature", "0.25"], standalone_mode=False)
    assert main(["name", str(out), "--llm", model]) == 0
    assert [request["temperature"] for request in server.requests] == [0.25] * 3


def test_a_name_keeps_its_joiners(out, server):
    names = ["بسته\u200cها", "क्\u200dष", "Plain"]
    server.reply = lambda _: f"Name: {names[len(server.prompts) - 1]}"
    assert name(out) == 0
    assert by_number(out, "name") == names


def test_an_unknown_model_is_refused(out, server, capsys):
    assert main(["name", str(out), "--llm", "no-such-model"]) == 1
    assert "llm models" in capsys.readouterr().err


def test_a_text_model_asks_only_on_request(server):
    topics = TextModel(3, "mixed", stop_words=["the", "and"]).fit(TEXTS)
    phrases = topics.names
    assert not server.prompts
    topics.name_topics(TEXTS, "local")
    assert {(row["name"], row["description"]) for row in topics.table()} == {
        (f"All about {theme}", f"On {theme}.") for theme in ("billing", "login", "delivery")
    }
    topics.name_topics(TEXTS)
    assert topics.names == phrases
