"""Short replies in many languages, which an encoder compares a text with. A model wrote them.

An encoder carries them over to other wordings and languages. The answers are those that it finds
most like a non-answer: negations, complaints, verdicts, and single common words.
"""


def _listed(entries: str) -> list[str]:
    """Split at semicolons and line ends."""
    return [entry.strip() for entry in entries.replace("\n", ";").split(";") if entry.strip()]


NON_ANSWERS = _listed("""
    I don't know; no idea; I'm not sure; no comment; no opinion; nothing; none; no; no, thank you
    nothing to add; nothing to say; nothing in particular; nothing else; not applicable; hard to say
    I prefer not to answer; I can't think of anything; no suggestions; I don't remember
    Ich weiß nicht; keine Ahnung; kein Kommentar; keine Angabe; k.A.; nichts; nein
    mir fällt nichts ein
    je ne sais pas; aucune idée; sans commentaire; sans avis; rien; rien à signaler; RAS; NSP; non
    no sé; ni idea; sin comentarios; nada; ninguno; no sabe, no contesta
    non lo so; nessun commento; niente; não sei; sem comentários; nada a declarar
    weet ik niet; geen idee; niets; n.v.t.; vet inte; nie wiem; brak uwag; nic
    не знаю; затрудняюсь ответить; без комментариев; ничего; нет
    bilmiyorum; fikrim yok; yorum yok; yok; لا أعرف; لا شيء; पता नहीं; कुछ नहीं
    不知道; 不清楚; 没有; 无; 没什么; わからない; 特になし; なし; 모르겠어요; 없음
""")

ANSWERS = _listed("""
    nothing works; nothing helps; nothing changes; nothing happens; it doesn't work; not possible
    nobody helps; nobody answers; nobody knows; nobody cares; they don't know; they don't care
    no help; no service; no money; no work; no time; no room; no information; no choice; no use
    no reply from them; not good; not nice; not enough; not safe; not clear; not fair; not satisfied
    not worth it; not true; I don't like it; I don't want it; I can't find it; never; never again
    I don't know where it is; I don't know how it works; I don't understand it; it is missing
    insecurity; uncertainty; ignorance; poverty; silence; empty; useless; wrong; bad; terrible
    yes; good; very good; okay; so-so; fine; thank you; hello; of course; I know; everything; a lot
    no problems; price; work; people; things; quality; the comments; the questions
    nichts funktioniert; nicht gut; rien ne marche; pas bien; nada funciona; no me gusta
    ничего не работает; плохо; iyi değil; 不好; 不行; 不错; 没用; 一般; 还行; 良くない; 별로
""")

# Each row says one thing. An encoder that knows several languages sees that.
TRANSLATIONS = [
    _listed("I don't know; ich weiß es nicht; no lo sé; я не знаю; 我不知道"),
    _listed(
        "the train was late; der Zug war zu spät; el tren llegó tarde; поезд опоздал; 火车晚点了"
    ),
    _listed("too expensive; zu teuer; demasiado caro; слишком дорого; 太贵了"),
    _listed("good food; gutes Essen; buena comida; хорошая еда; 好吃的食物"),
]
