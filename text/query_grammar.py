"""How a statement of SQL, SPARQL or Cypher begins, read just far enough that prose cannot say the same.

These are RE2 patterns, matched in any letter case. A space stands for any white space, and `~` for some or none.
"""

_WORD = r"[a-z_][\w$]*"
_SNAKE = r"[a-z]\w*_\w+"
_PART = rf"""(?:[@#:]?{_WORD}|"[^"\n]+"|`[^`\n]+`|\[\w[\w\x20]*\]|[$#]?\{{\w+\}})"""
_NAME = rf"{_PART}(?:\.(?:{_PART}|\*))*"
_STRING = r"'(?:[^'\n]|'')*'"
_BRACKETS = r"\((?:[^();]|\((?:[^();]|\([^();]*\))*\))*\)"
_LINE = r"(?m:^)[\t\x20]*"
_END = r"[\t\r\x20]*(?m:$)"
_STOP = r"~(?:;|\\g)"

_VALUE = rf"(?:-?\d[\d.]*|{_STRING}|\$\d+|\?|%s|(?:{_NAME})?{_BRACKETS}|{_NAME}|\*)(?:::\w+|\[[^\]\n]*\])*"
_OPERATOR = r"(?:~[-+*/%|<>=!@#&^\x7e]+~| (?:and|or|i?like|is|is not|in|over|at time zone) )"
_ITEM = rf"{_VALUE}(?:{_OPERATOR}{_VALUE})*(?: as {_PART})?"
_SELECT = r"select(?: distinct| all| top \d+)?"
_ITEMS = rf"{_ITEM}(?:(?: {_PART})?~,~(?:--[^\n]*\n~)?{_ITEM})*"
_FROM = rf"{_SELECT} {_ITEMS} from {_NAME}"
_NO_CONJUNCTION = r"(?:(?:[^ao\s]|a[^n\s]|an[^d\s]|and\w|o[^r\s]|or\w)[\w.\"`\]]*|a)"  # as in "SELECT and FROM"
_ALIAS = rf"(?: (?:as )?{_WORD})?"
_TEST = (
    r"(?:~(?:[=<>]|!=|@>|->|\x7e)| (?:is (?:not )?(?:null|true|false)"
    r"|(?:not )?(?:in~\(|i?like ['\"$:?%]|between [\d'])))"
)
_WHERE = rf" where (?:not )?\(*(?:{_VALUE}{_TEST}|exists~\(|{_SNAKE})"
_JOIN = r"(?:(?:inner|left|right|full|cross|natural|outer) )*join"
_CLAUSE = (
    rf"(?:{_WHERE}| (?:group|order) by \S| limit \d| {_JOIN} {_NAME}{_ALIAS} (?:on {_VALUE}{_TEST}|using~\()"
    r"| union (?:all )?select)"
)
_TYPE = (
    r"(?:(?:big|small|tiny)?(?:int(?:eger|\d)?|serial)|n?(?:var)?char2?|character|text|uuid|bool(?:ean)?|date(?:time)?"
    r"|timestamp(?:tz)?|numeric|number|decimal|float\d?|double|real|jsonb?|blob|bytea|citext|primary key|not null)\b"
)
_OBJECT = (
    r"(?:table|(?:unique )?index|(?:materialized )?view|schema|database|sequence|extension|function|procedure|trigger"
    r"|type|domain|role|user|policy)"
)
_VERB = (
    "(?:select|insert|update|delete|create|alter|drop|truncate|show|set|reset|explain|values|table|grant|revoke|begin"
    "|commit|rollback|vacuum|analyze|reindex|cluster|pragma|prepare|execute|copy|listen|notify|describe|use|call|with"
    "|deallocate|declare|do|comment|refresh|lock)"
)
_PROMPT = rf"{_LINE}(?:\w*[=*!]?>|\w+=[*!]?#)\x20*"

SQL = (
    rf"\b{_FROM}(?:{_ALIAS}(?:~,~{_NAME}{_ALIAS})*{_CLAUSE}|{_STOP}|`|\()",
    rf"\b{_SELECT} {_ITEMS} from (?:(?:\w+\.)?{_SNAKE}|\(~select\b)",
    rf"\b{_SELECT}(?:~\*|(?: {_ITEM}~,)* (?:{_SNAKE}|\w+\.\w+)(?:~,~{_ITEM})*) from [\w\"`\[(]",
    rf"\b{_SELECT} {_ITEM}(?:~,~{_ITEM})+ from {_NAME}(?:{_END}|[\"')])",
    rf"\b{_SELECT} {_ITEMS}~\n~from {_NAME}{_END}",
    rf"{_LINE}(?-i:select) {_NAME} from {_NAME}{_END}",
    rf"\b(?-i:SELECT)(?: distinct)? {_NO_CONJUNCTION}(?:~,~{_ITEM})* (?-i:FROM [\"`\[]?[A-Z]?[a-z_])",
    # No table follows a call or a literal.
    rf"\b{_SELECT}(?: {_ITEM}~,)* [\w.]+\((?:[*)'(\d-]|~\n|\w*[_.,(\[]"
    r"|(?:\w{3,}|id|[a-rt-z])\)~(?:;|,|::|as\b|from\b)|\w+ (?:from|as)\b|distinct\b)",
    rf"\bselect (?:-?\d[\d.]*|{_STRING}|{_BRACKETS}|true|false|null|{_SNAKE})(?:::\w+|\[[^\]\n]*\])*"
    rf"(?:{_OPERATOR}{_VALUE})*(?: as {_PART})?(?:~,~{_ITEM})*{_STOP}",
    rf"\bselect (?:\$\w*\$|@@\w|array~\[|(?:interval|date|timestamp) '|{_STRING}::"
    rf"|case (?:\S+ )?when {_VALUE}(?:{_TEST}| then))",
    rf"\b(?:insert(?: ignore| or \w+)?|replace) into {_NAME}(?:~{_BRACKETS}~(?:values|select)| values~\(| select "
    rf"| default values| set {_NAME}~=)",
    rf"\bupdate {_NAME}{_ALIAS} set {_NAME}~=",
    rf"\bdelete from {_NAME}(?:{_ALIAS}{_WHERE}|{_STOP}| returning \*| using {_NAME}{_ALIAS}{_WHERE})",
    rf"\bmerge into {_NAME}{_ALIAS} using (?:\(|{_NAME}{_ALIAS} on {_VALUE}{_TEST})",
    rf"\bwith (?:recursive )?{_WORD}(?:~{_BRACKETS})? as~\(~(?:select|values|insert|update|delete)\b",
    rf"\bcreate (?:\w+ )?table (?:if not exists )?{_NAME}(?:~\(~(?:--[^\n]*\n~)?(?:{_PART} {_TYPE}|like |\)~;)"
    r"| as~\(?(?:select|table|with) )",
    rf"\bcreate (?:unique )?index (?:concurrently )?(?:if not exists )?(?:{_NAME} )?on {_NAME}(?: using \w+)?~\(",
    rf"\bcreate (?:or replace )?(?:(?:\w+ )?view {_NAME} as~\(?(?:select|with) "
    rf"|(?:function|procedure) {_NAME}~{_BRACKETS}~(?:returns|language|begin|as \$))",
    rf"\bcreate (?:or replace )?(?:trigger {_NAME} (?:before|after|instead of) (?:insert|update|delete)"
    rf"|type {_NAME} as(?: enum)?~\()",
    rf"\b(?:create|drop|alter) {_OBJECT} (?:if (?:not )?exists {_PART}|{_NAME}(?: cascade)?{_STOP})",
    rf"{_LINE}(?-i:create|drop|alter|CREATE|DROP|ALTER) {_OBJECT} [^;\n]+;{_END}",
    rf"\balter (?:table|index|sequence|view) (?:only )?{_NAME} (?:add|drop|alter|rename|modify|owner to|owned by"
    r"|restart|validate constraint)\b",
    r"\b(?:grant|revoke) (?:all(?: privileges)?|select|insert|update|delete|usage"
    rf"|execute)(?:,~\w+)* on [^;\n]+ (?:to|from) \S+{_STOP}",
    rf"\b(?:truncate table {_NAME}{_STOP}|comment on (?:table|column) {_NAME} is '|alter system set \w"
    rf"|pragma {_SNAKE}~[;=(])",
    rf"\b(?:show (?:(?:full )?(?:tables|databases|processlist)|{_SNAKE})"
    rf"|show (?:create table|(?:columns|index(?:es)?) (?:from|in)) {_NAME}){_STOP}",
    rf"\bcopy (?:{_NAME}(?:~{_BRACKETS})?|{_BRACKETS}) (?:from|to) (?:stdin|stdout|{_STRING} (?:with|csv|delimiter))\b",
    rf"\b(?:set (?:local |session |global )?{_SNAKE}(?:~=~| to )|reset {_SNAKE})[^;\n]*;{_END}",
    rf"{_LINE}(?-i:select|SELECT|vacuum|VACUUM|reindex|REINDEX|truncate|TRUNCATE)(?: {_NAME}){{1,2}};{_END}",
    rf"{_LINE}(?:begin|start transaction);{_END}",
    # A session with a database's shell.
    rf"{_PROMPT}(?:{_VERB}(?:[\x20(][^;\n]*(?:\n[\t\x20][^;\n]*)*)?(?:;|\\g)(?:{_END}|\x20*--)"
    rf"|\\(?:d[a-z]{{0,2}}|[celsx]|p?set|timing|copy|watch|echo|connect|sf|ef)\+?(?:\x20|{_END}))",
)

_VARIABLE = r"[?$][a-z_]\w*"
_IRI = r"(?:<\w+:[^<>\s]*>|[\w-]*:\w+)"
_GROUP = r"~(?:#[^\n]*\n~)*\{"
_PATTERN = rf"{_GROUP}~(?:{_VARIABLE}|{_IRI}) (?:{_VARIABLE}|{_IRI}|a\b)"

SPARQL = (
    rf"\bselect(?: distinct| reduced)?~(?:#[^\n]*\n~)*(?:{_VARIABLE}(?:~,?~\?\w| where\b|{_GROUP}|~\(\w+\(|~#)"
    r"|\?[a-z_]\w* (?:from|with)\b|\(+~\w+~\(+~(?:distinct )?(?:\?\w|\*~\)+ as \?))",
    rf"\bselect(?: distinct| reduced)?~\*~(?:from <|(?:where)?{_GROUP})",
    rf"\b(?:ask|construct|(?:insert|delete)(?: data)?|optional|minus|where)(?: where)?{_PATTERN}",
    r"(?:^|[^@\w])prefix [\w-]*:~<\w+:[^<>\s]*>~(?:prefix|select|ask|construct|describe|insert|delete)\b",
    r"\bdescribe (?:<https?://[^<>\s]*>|wd:q\d)",
    rf"\b(?:filter|bind)~\(+~!?(?:\w+\(+)*\?[a-z_]|\bservice {_IRI}~\{{",
    rf"\?[a-z_]\w* \(?[a-z]+:\w+(?:[*+]?[/|][a-z]+:\w+)*[*+]?\)? (?:{_VARIABLE}|[a-z]+:\w)",
)

_LABELS = r":(?:[a-z_!(%$]|`[^`\n]+`)[\w:|&!]*"
_NODE = rf"\(~(?:{_WORD})?~(?:{_LABELS})?~(?:\{{[^{{}}]*\}}~)?\)"
_MARKED_NODE = rf"\((?:{_WORD})?(?:\x20?{_LABELS}(?:\)|~\{{| where\b)|~\{{~\w+:)"
_EDGE = r"(?:<?-\[[^\[\]\n]*\]->?|<?-->?)"
_CALL = r"[\w.]+\("

CYPHER = (
    rf"\b(?:match|merge|create)(?: {_WORD}~=~(?:\w+\()?|~)(?:{_NODE}~{_EDGE}|{_NODE}~,~\(\w*[:)])",
    rf"\b(?:match|merge|create)(?: {_WORD}~=)?(?: {_MARKED_NODE}|\(\w*:(?-i:[A-Z])\w*(?:\)|~\{{))",
    rf"\bmatch(?: {_NODE}|\(\w\))~(?:return (?:\*|\w+[.(,;`]|\w\w?\b|\w+{_END}|distinct\b"
    r"|\w+ (?:limit \d|as\b|order by))|(?:where|set|remove) \w+[.:(]\w|call~[({]|detach delete\b|delete \w\b)",
    rf"{_NODE}<?-\[\w*[:*][^\[\]\n]*\]->?\(",
    rf"\bunwind (?:\[[^;]*?\]|\$\w+|{_CALL}[^;\n]*\)) as \w",
    r"\bcall (?:db|dbms|apoc|gds)\.[\w.]+~(?:\(|yield\b)",
    r"\bload csv (?:with headers )?from ['\"$]",
    rf"\bcreate (?:\w+ )?(?:index|constraint) (?:{_PART} )?(?:if not exists )?(?:for~\(\w*[:)]|on :\w+\(|on \(\w+:)",
    r"\bshow (?:\w+ ){1,3}yield (?:\*|\w+,)",
    rf"{_LINE}(?-i:SHOW) (?:\w+ )?(?:functions|procedures|settings|transactions|constraints|aliases|privileges)"
    rf"(?:{_END}| (?-i:YIELD|WHERE|EXECUTABLE|AS)| ['\"])",
    r"\b(?:grant|deny|revoke) [^;\n]+ on (?:dbms|(?:home )?graphs? \S+)[^;\n]* (?:to|from) \w",
    # `return` alone is in most programming languages.
    rf"{_LINE}(?-i:RETURN (?:[a-z][\w.]*\(|[-\d\[{{'\"$][^\n]* AS \w|[a-z]\w*\.[a-z]))",
    rf"{_LINE}with [^\n]+ as \w+~\n~(?-i:RETURN) \S",
    r"\breturn (?:(?:local)?(?:date|time|datetime)|duration|point|to(?:integer|float|boolean))[\w.]*\([^\n]*\) as \w",
)
