"""Short replies in many languages, which an encoder compares a text with. A model wrote them.

An encoder carries them over to other wordings and languages. The answers are those that it finds
most like a non-answer: negations, verdicts, single words, and words that it does not know.
"""


def _listed(entries: str) -> list[str]:
    """Split at semicolons and line ends."""
    return [entry.strip() for entry in entries.replace("\n", ";").split(";") if entry.strip()]


ENGLISH_NON_ANSWERS = _listed("""
    I don't know; no idea; I'm not sure; no comment; no opinion; nothing; none; no; no, thank you
    nothing to add; nothing to say; nothing in particular; nothing else; not applicable; hard to say
    I prefer not to answer; I can't think of anything; no suggestions; I don't remember
    I can't say; I have nothing to say about that; I don't want to say; no answer; nothing more
    I don't know what to say; I don't know what to write; I really don't know
    nothing for now; nothing at the moment; not at the moment; nothing really; nothing special
    nothing at all; nothing comes to mind; nothing to report; nothing, thank you
    honestly, no idea; sorry, I don't know; I have no idea; I don't know exactly; I wouldn't know
    I don't know yet; I am unsure; I haven't thought about it; I have no opinion on that
    no further comments; I have no comments; no remarks; I have no suggestions; I'd rather not say
""")

# These are also known by their spelling, since an encoder makes nothing of "k.A." or "boh".
OTHER_NON_ANSWERS = _listed("""
    Ich weiß nicht; keine Ahnung; kein Kommentar; keine Angabe; keine Angaben; k.A.; nichts; nix
    nein danke; mir fällt nichts ein; dazu kann ich nichts sagen; möchte ich nicht sagen
    nein; entfällt
    je ne sais pas; aucune idée; sans commentaire; sans avis; rien; rien à signaler; RAS; NSP; non
    R.A.S.; aucun; néant; sans objet; ne se prononce pas; je ne souhaite pas répondre
    no sé; ni idea; sin comentarios; nada; ninguno; no sabe, no contesta; ns/nc; no aplica
    no, gracias; prefiero no responder
    non lo so; nessun commento; niente; nessuno; boh; preferisco non rispondere
    não sei; sem comentários; nada a declarar; nenhum; sei lá; não se aplica; não
    weet ik niet; geen idee; niets; geen; n.v.t.; nee; vet inte; inget; nej; en tiedä; nevím
    nie wiem; brak; brak uwag; nic; nie dotyczy; nie mam zdania
    не знаю; затрудняюсь ответить; без комментариев; ничего; нет; нет ответа; хз; немає
    bilmiyorum; fikrim yok; yorum yok; yok; hayır; tidak tahu; không biết; không có; ไม่มี
    لا أعرف; لا شيء; لا يوجد; لا تعليق; पता नहीं; कुछ नहीं
    不知道; 不清楚; 没有; 没有了; 无; 暂无; 没什么; 没意见; 无可奉告; 不想回答
    わからない; 特になし; なし; ない; ありません; 모르겠어요; 없음; 없습니다; 없어요; 몰라요
    nichts hinzuzufügen; rien à ajouter; nada que añadir; niente da aggiungere; нечего добавить
    keine Meinung; pas d'avis; sin opinión; geen mening; нет мнения; 没有意见; 特にありません
    keine Vorschläge; ich weiß nicht, was ich sagen soll; 잘 모르겠습니다; nvt
    vet ej; ved ikke; bilmem; 无意见; 没啥; ないです; 特にないです; 없다; 모름; 모르겠습니다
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
    unemploymint; goverment; fleece; beige; Zuzahlung
    no problems; price; work; people; things; quality; the comments; the questions
    no signal; no food; no water; no furniture; no seats; no refund; not available; not included
    keine Hilfe; pas de service; sin servicio; без мебели; нет в наличии; 没有货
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
