"""What signs and currencies are called, by language."""

# Beside the signs: the word between the ends of a range, and those after an hour and a minute.
SIGN_NAMES: dict[str, dict[str, str]] = {
    "en": {
        "%": "percent",
        "‰": "per mille",
        "°": "degrees",
        "°c": "degrees celsius",
        "°f": "degrees fahrenheit",
        "+": "plus",
        "−": "minus",
        "±": "plus or minus",
        "×": "times",
        "÷": "divided by",
        "^": "to the power",
        "=": "equals",
        "<": "less than",
        ">": "greater than",
        "≤": "at most",
        "≥": "at least",
        "&": "and",
        "@": "at",
        "#": "number",
        "§": "section",
        "to": "to",
    },
    "zh": {"%": "百分之", "°": "度", "°c": "摄氏度", "+": "加", "to": "到", "hour": "点"},
    "ja": {"%": "パーセント", "°": "度", "°c": "度", "hour": "時", "minute": "分"},
    "th": {"%": "เปอร์เซ็นต์", "°": "องศา"},
    "de": {"%": "prozent", "°": "grad", "&": "und", "to": "bis", "hour": "uhr"},
    "es": {"%": "por ciento", "°": "grados", "&": "y", "to": "a"},
    "fr": {"%": "pour cent", "°": "degrés", "&": "et", "to": "à", "hour": "heures"},
    "it": {"%": "per cento", "°": "gradi", "&": "e"},
    "nl": {"%": "procent", "°": "graden", "&": "en", "to": "tot"},
    "pt": {"%": "por cento", "°": "graus", "&": "e", "to": "a"},
}

# The unit and its hundredth, each for one and for several.
CURRENCY_NAMES: dict[str, dict[str, tuple[str, str, str, str]]] = {
    "en": {
        "$": ("dollar", "dollars", "cent", "cents"),
        "€": ("euro", "euros", "cent", "cents"),
        "£": ("pound", "pounds", "penny", "pence"),
        "¢": ("cent", "cents", "", ""),
        "¥": ("yen", "yen", "", ""),
        "₹": ("rupee", "rupees", "", ""),
        "₩": ("won", "won", "", ""),
    },
    "zh": {"¥": ("元", "元", "", ""), "$": ("美元", "美元", "", ""), "€": ("欧元", "欧元", "", "")},
    "ja": {"¥": ("円", "円", "", ""), "$": ("ドル", "ドル", "", "")},
    "th": {"฿": ("บาท", "บาท", "", "")},
    "de": {"€": ("euro", "euro", "", ""), "$": ("dollar", "dollar", "", "")},
    "es": {"€": ("euro", "euros", "", ""), "$": ("dólar", "dólares", "", "")},
    "fr": {"€": ("euro", "euros", "", ""), "$": ("dollar", "dollars", "", "")},
    "it": {"€": ("euro", "euro", "", ""), "$": ("dollaro", "dollari", "", "")},
    "nl": {"€": ("euro", "euro", "", ""), "$": ("dollar", "dollar", "", "")},
    "pt": {"€": ("euro", "euros", "", "")},
}
