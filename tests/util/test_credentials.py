"""Every credential here is made up, and put together at run time so that no scanner takes it for a leak."""

import random
import string
import uuid

import pytest

from memgui.util import credentials

BASE62, HEX = string.ascii_letters + string.digits, "0123456789abcdef"
URL_SAFE, BASE36, CAPITALS = BASE62 + "_-", string.ascii_lowercase + string.digits, BASE62[26:]
KEYS = [
    ("gsk_", BASE62, 52),
    ("ntn_" + "40912375561", BASE62, 35),
    ("xai-", BASE62, 80),
    ("pplx-", BASE62, 48),
    ("r8_", BASE62, 37),
    ("lin_api_", BASE62, 40),
    ("tvly-dev-", BASE62, 32),
    ("nvapi-", URL_SAFE, 64),
    ("dckr_pat_", URL_SAFE, 27),
    ("GOCSPX-", BASE62, 28),
    ("ya29.", URL_SAFE, 120),
    ("hvs.", BASE62, 90),
    ("dp.st.dev.", BASE62, 43),
    ("whsec_", BASE62, 32),
    ("secret_", BASE62, 43),
    ("npm_", BASE62, 36),
    ("csk-", BASE36, 48),
    ("sk_test_", BASE62, 24),
    ("shpat_", HEX, 32),
    ("dop_v1_", HEX, 64),
    ("key-", HEX, 32),
    ("fc-", HEX, 32),
    ("dapi", HEX, 32),
    ("LTAI", BASE62, 20),
    ("NRAK-", CAPITALS, 27),
    ("AGE-SECRET-KEY-1", CAPITALS, 58),
    ("nobodysuch_", BASE62, 32),
    ("Acme_", BASE62, 40),
    ("npg_", BASE62, 12),
    ("cs_", HEX, 40),
    ("sk-ant-" + "api03-", URL_SAFE, 95),
    ("sk-proj-", URL_SAFE, 120),
    ("ghp" + "_", BASE62, 36),
    ("github_pat_", BASE62, 82),
    ("glpat-", BASE62, 20),
    ("glsoat-", BASE62, 20),
    ("AKIA", CAPITALS, 16),
    ("AIza", BASE62, 35),
    ("hf_", BASE62, 34),
    ("sk_live_", BASE62, 99),
    ("xoxb" + "-1234567890-1234567890-", BASE62, 24),
]
AROUND_A_KEY = [
    ("", ""),
    ("Use ", ". Then deploy."),
    ("密钥是", "。请勿外传"),
    ("请用", "登录"),
    ("キーは「", "」です"),
    ("APIキー：", "を使う"),
    ("키는 ", "입니다"),
    ("（", "）"),
    ("Ключ «", "»"),
    ("**", "**"),
    ("**Token:** `", "`"),
    ("token: ", "!"),
    ("[token: ", "]"),
    ("export SERVICE_KEY=", " && make"),
    ('{"auth": "', '"}'),
    ("https://api.test/v1?api_key=", "&limit=5"),
    ("https://", "@git.test/shop.git"),
    ("| ci | ", " |"),
]


def tail(alphabet, size, seed=0):
    return "".join(random.Random(f"{size} {seed}").choices(alphabet, k=size))


def values(text):
    return [secret.value for secret in credentials.find(text)]


@pytest.mark.parametrize(("prefix", "alphabet", "size"), KEYS)
def test_a_key_is_found_whole_whatever_stands_beside_it(prefix, alphabet, size):
    for seed, (before, after) in enumerate(AROUND_A_KEY):
        key = prefix + tail(alphabet, size, seed)
        assert values(before + key + after) == [key]
        assert credentials.masked(before + key + after) == f"{before}••••••••{after}"


@pytest.mark.parametrize(
    "sentence",
    [
        "数据库密码：{}",
        "数据库密码是{}，不要外传",
        "密码{}已经过期",
        "密碼改為“{}”。",
        "**密码：**{}，**用户：**root",
        "密码（生产环境）：{}。",
        "パスワードは{}です",
        "パスワード：「{}」",
        "비밀번호는 {}입니다",
        "password：{}",
        "password: {}。次に",
        "root的password是{}",
        "Das Passwort für den Router ist {}",
        "Das WLAN-Kennwort lautet „{}“.",
        "Пароль от сервера: {}",
        "Пароль администратора — {}",
        "Вход с паролем {}",
        "Le mot de passe du wifi est « {} ».",
        "Mot de passe : {}",
        "La contraseña de la base es {}.",
        "A senha do banco é {}",
        "Het wachtwoord is {}",
        "Hasło do bazy to {}",
        "Sunucu şifresi: {}",
        "ŞİFRE: {}",
        "Mật khẩu wifi là {}",
        "Ο κωδικός πρόσβασης είναι {}",
        "كلمة المرور: {}",
        "पासवर्ड {} है",
        "pw: {}",
        "user: bob, PW={}",
        "user: bob pass: {}",
        "DB_PASS={}",
        "DB_PASSWORD_PROD={}",
        "DB_PASSWORD_ADMIN={}",
        "La password del database è {}",
        "Root password is currently {}",
        "- Admin password:\n  - {}\n- Port: 5432",
        "## Staging password\n\n`{}` (since May)\n\nAsk Ines.",
        "Use {} as the password",
        "`{}` is the admin password for staging",
        "login: admin/{}",
        "user/pass: admin / {}",
        "- name: DB_PASSWORD\n  value: {}",
        'os.getenv("DB_PASSWORD", "{}")',
        "process.env.DB_PASSWORD || '{}'",
        "**Password:** {}",
        "**Password**: **{}**",
        "The password is **`{}`**",
        "The password for `db01prod` is *{}*.",
        "Password (staging): {}",
        "Log in as admin with password {} and go on",
        "I changed the password to {} today",
        "Password:\n```\n{}\n```",
        "Login: admin / {}",
        "| User | Password |\n|---|---|\n| admin | `{}` |",
        "<password>{}</password>",
        "Server=db;Password={};Database=shop",
        "machine git.test login bob password {}",
        "postgres://app:{}@db/shop",
        "sshpass -p {} ssh root@db",
        "sshpass -p'{}' ssh -p 2222 root@db",
        "用sshpass -p {}登录",
        "`SSHPASS={} sshpass -e ssh db`",
        "redis-cli -h cache -a {} ping",
        "mongosh -u root -p {}",
        "docker login -u bob -p {} registry.test",
        'sqlcmd -S db -U sa \\\n  -P "{}"',
        "wget --password {} host",
        "unzip -P {} dump.zip",
        "7z x -p{} dump.7z",
        "ldapsearch -x -w {} uid=bob",
        "openssl rsa -passin pass:{}",
        "smbclient //nas/share -U bob%{}",
        "echo {} | sudo -S reboot",
        "CREATE USER app IDENTIFIED BY '{}';",
        "ALTER ROLE app WITH PASSWORD '{}';",
        "`mysql -u root -p{}`，然后",
    ],
)
def test_a_password_is_found_by_its_label_or_its_command(sentence):
    for password in ("Fern7-Anvil26", "plum83quartz", "Xk2*9f!Lq@8", "Grüße2031!"):
        assert values(sentence.format(password)) == [password]
        assert credentials.masked(sentence.format(password)) == sentence.format("••••••••")


@pytest.mark.parametrize(
    ("sentence", "value"),
    [
        ("密码：{}", "730418"),
        ("[password: {}]", "plum83quartz"),
        ("password: {}.", "plum[83x]"),
        ("pw={}", "plum{83}"),
        *(
            ("password: `{}`", signed)
            for signed in ("P@ssw0rd(1)", "$ecr3t!Pass", "%Kx82mmzz", "MySecretPassword")
        ),
        *(("DB_PASSWORD={}", signed) for signed in ("x9K(2mPq7z", "Kx82mmzz*", "Summer(2031)!")),
        *(("postgres://app:{}@db/shop", signed) for signed in ("Kx9#mP2qR7", "Kx9?mP2qR7", "Kx9/mP2+qR7=")),
        ("The JWT secret is {}", "plum-anvil-fern-42"),
        *(
            (around, "gsk_" + tail(BASE62, 52))
            for around in ("https://api.test/hook/{}/run", "id: {}", "_{}_")
        ),
        ("Use __{}__ there", "nobodysuch_" + tail(BASE62, 32)),
        (
            "{}\nRotate it.",
            f"{tail(BASE62, 64)}\n{tail(BASE62, 9)}\n=ab1d\n-----END PGP PRIVATE" + " KEY BLOCK-----",
        ),
        ("The rest:\n{}", f"{tail(BASE62, 64)}\n{tail(BASE62, 64, 1)}\n-----END RSA PRIVATE" + " KEY-----"),
        ("The door's PIN is {}.", "7304"),
        ("POSTGRES_PASSWORD={}", "tangerine"),
        ("The password is **{}**.", "tangerine"),
        ("sshpass -p {} ssh db", "tangerine"),
        ('Passphrase: "{}"', "plum anvil fern quartz"),
        ("令牌是{}，每月更换", tail(HEX, 32)),
        ("Ключ API: {}", tail(BASE62, 32)),
        ("MAPS_KEY={}", tail(BASE62, 32)),
        ("Use the API key `{}` there", tail(BASE62, 32)),
        ("Authorization: Basic {}", tail(BASE62, 22) + "=="),
        ("Langfuse has {}", f"sk-lf-{uuid.UUID(tail(HEX, 32))}"),
        ("Fly has {} now", f"fm2_{tail(BASE62, 30)}+{tail(BASE62, 20)}/{tail(BASE62, 9)}=="),
        ("`//registry.test/:_authToken={}` is in .npmrc", "npm_" + tail(BASE62, 36)),
    ],
)
def test_other_shapes_of_credentials(sentence, value):
    assert values(sentence.format(value)) == [value]
    assert credentials.masked(sentence.format(value)) == sentence.format("••••••••")


@pytest.mark.parametrize(
    ("sentence", "alphabet", "size"),
    [("password: {}", BASE62 + "!@#$%^&*()", 16), ("SECRET_KEY = '{}'", BASE36 + "!@#$%^&*(-_=+)", 50)],
)
def test_signs_make_no_placeholder_of_a_generated_password(sentence, alphabet, size):
    assert sum(not values(sentence.format(tail(alphabet, size, seed))) for seed in range(500)) <= 2


def test_personal_data_ends_where_chinese_begins():
    text = "邮箱是ops@shop.test或电话+86 138 0000 0000请联系"
    assert credentials.masked(text) == "邮箱是••••••••或电话••••••••请联系"


def test_a_password_that_is_also_part_of_a_longer_one_is_masked_too():
    text = "pw: plum83quartz, and the old password was plum83quartz99"
    assert credentials.masked(text) == "pw: ••••••••, and the old password was ••••••••"


@pytest.mark.parametrize(
    "text",
    [
        *(
            f"See {name}{tail(BASE62, 24)}"
            for name in ("toolu_01", "msg_01", "req_011", "call_", "chatcmpl-", "price_")
        ),
        f"Deployed build-{tail(HEX, 40)} from {tail(HEX, 40, 1)}",
        f"Session run-{uuid.UUID(tail(HEX, 32))}, shop_{uuid.UUID(tail(HEX, 32))}",
        f'"integrity": "sha512-{tail(BASE62, 86)}=="',
        f"image@sha256:{tail(HEX, 64)}",
        f"The widget's id is `wgt_{tail(BASE62, 28)}`",
        f"https://docs.test/d/ab_{tail(BASE62, 40)}/edit",
        f"Open dump_{tail(BASE62, 32)}.json and assets/app-{tail(HEX, 32)}",
        f"The cache key is {tail(HEX, 40)}",
        f"Public key: {tail(BASE62, 43)}=",
        f"USDC token: 0x{tail(HEX, 40)}",
        f"data:image/png;base64,{tail(BASE62, 90)}key{tail(BASE62, 30)}AKIA{tail(CAPITALS, 40)}",
        "test_forgettingAMemoryReachesEveryBackupAndCopy2",
        "use-AuthenticationProviderConfigurationV2 on x86_64-unknown-linux-gnu-gcc-12",
        "backup_2025-01-05T10-30-00-000Z_before_migration",
        "sk-this-is-only-a-rather-long-name-of-a-branch",
        "keyJson.parse(configurationAsString2)",
        "GROQ_API_KEY=gsk_" + "x" * 52,
        "OPENAI_API_KEY=sk-your-own-api-key-goes-right-here-12",
        "DB_PASSWORD=\nDB_HOST=db01.internal",
        "password:\n  minLength: 12",
        "The password is **never** logged",
        'password: "required"',
        "Passwords use argon2id; the password is in 1Password",
        "Password: 1Password, vault Shop",
        "Das Passwort ist mindestens 12 Zeichen lang",
        "Passwort-Hashing: PBKDF2-SHA256",
        "密码：至少8位，用AES-256-GCM加密",
        "密码是bcrypt加密的",
        "パスワードは環境変数DB_PASSWORD_2にある",
        "All tests pass: 120/120",
        "| Docker | PASS | ros2_jazzy |",
        "pin: v1.22.3",
        "pwd: /home/dev/shop2",
        "const password = form.values.password2",
        "sshpass -p $DEPLOY_PASSWORD ssh db",
        "sshpass -f secret.txt ssh -p 2222 db",
        "docker run --name mysql -p3306:3306 mysql; docker run --name mongo -p 27017:27017 mongo",
        "http://localhost:3000/@scope/name",
        "http://localhost:3000?mail=ines@shop.test",
        *(
            f"password: `{code}`"
            for code in (
                *("SecretStr", "Option<String>", "resetPassword", "src/app", "$dbPassword2", "%DB_PASS%"),
                *("$(cat pw2)", "{{ vault_pw2 }}", "<password2>", "b64decode(raw)", "args[2]", "abc12***"),
            )
        ),
        "La clave primaria es `order_id`",
        "La clave de caché es `session`",
        "パスワードは`bcrypt`でハッシュ化する",
        "Design token: `color-primary-500`",
        "The k8s secret is prod-db-creds-v2",
        "First pass: phase2b",
        "PASSWORD_RESET_TIMEOUT=259200",
        "Use scrypt64x as the password hash",
        "login: api/v2/session2",
        '["password", "address2"]',
        "A key ends in\n-----END RSA PRIVATE" + " KEY-----",
    ],
)
def test_ids_names_and_placeholders_are_no_credentials(text):
    assert values(text) == []
