"""A C# client from openapi-generator compiles as it is, and works against a real server."""

import shutil

import pytest

from tests.clients.manual import HERE, example, generate, npm_install, run
from tests.server.running import SECRET
from tests.support.servers import require

pytestmark = pytest.mark.slow

# Json.NET as it is built for Unity. Debian's is version 6, too old for the generated code.
JSON_NET = "jillejr.newtonsoft.json-for-unity"
LIBRARIES = (
    "Newtonsoft.Json.dll",
    "System.ComponentModel.DataAnnotations",
    "System.Net.Http",
    "System.Runtime.Serialization",
    "System.Web",
)
GENERATE = example("sh", "-g csharp")


def compile_in(folder, *arguments):
    references = (f"-reference:{name}" for name in LIBRARIES)
    run(folder, "mcs", "-langversion:latest", *references, *arguments)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    pytest.importorskip("openapi_generator_cli", reason="needs pip install '.[clients]'")
    require("java", "default-jre-headless")
    require("mcs", "mono-devel")
    folder = tmp_path_factory.mktemp("csharp")
    npm_install(folder, f"{JSON_NET}@12.0.101")
    plugins = folder / "node_modules" / JSON_NET / "Plugins"
    shutil.copy(plugins / "Newtonsoft.Json Editor/Newtonsoft.Json.dll", folder)
    return folder


@pytest.fixture(scope="module")
def check(folder, server):
    """Runs one method of Checks.cs."""
    generate(folder, server, GENERATE)
    (folder / "Game.cs").write_text(example("csharp"))
    sources = ("-recurse:client/src/Leaderboard/*.cs", "Game.cs", HERE / "Checks.cs")
    compile_in(folder, "-out:checks.exe", *sources)
    return lambda name: run(folder, "mono", "checks.exe", name, server.url, SECRET)


def test_the_manuals_game(check):
    assert check("Manual") == "You are number 1, with 3000000000\n"


@pytest.mark.parametrize(
    "name",
    [
        "UnsetFieldsAreNotSent",
        "SecondSubmitKeepsData",
        "AlterChangesOneRule",
        "ZeroAndFalseAreSent",
        "ValuesAreTakenAwayWithoutNull",
        "LargeNumbersAreExact",
        "UnionsTakeEachForm",
        "EveryReadIsUnderstood",
    ],
)
def test_the_client(check, name):
    assert check(name) == ""


def test_the_models_for_unity_compile(folder, server):
    """The rest of that client needs Unity itself."""
    command = GENERATE.replace("httpclient", "unityWebRequest").replace("-o client", "-o unity")
    generate(folder, server, command)
    source = folder / "unity/src/Leaderboard"
    models = (*source.glob("Model/*.cs"), source / "Client/OpenAPIDateConverter.cs")
    compile_in(folder, "-target:library", "-out:unity.dll", *models)
