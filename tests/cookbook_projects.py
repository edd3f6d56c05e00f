"""The cookbook's fixtures: a made-up project for each page, and a change that breaks each recipe."""

from typing import NamedTuple


class Break(NamedTuple):
    files: dict
    places: list
    verdict: str = "violated"


def edit(path, text, *lines):
    """Write one file, and expect findings on these lines of it, or else on the file as a whole."""
    return Break({path: text}, [f"{path}:{line}" for line in lines] or [path])


PROJECTS = {}
BREAKS = {}

PROJECTS["any-language"] = {
    "services/billing/README.md": "# Billing\n",
    "services/billing/docs/runbook.md": "# When billing is down\n",
    "services/billing/main.go": "package main\n\n// TODO(SHOP-7): retry\n",
    "services/billing/types.graphql": "type Invoice { id: ID }\n",
    "services/accounts/README.md": "# Accounts\n",
    "services/accounts/docs/runbook.md": "# When accounts are down\n",
    "services/accounts/signin/token.go": "package signin\n",
    "compose.yaml": (
        "# ${OLD} is gone\nservices:\n  web:\n    environment:\n      DB: ${DATABASE_URL:-none}\n"
    ),
    ".env.example": "DATABASE_URL=postgres://db/shop\n",
    "locales/en.json": '{"greeting": "Hello", "farewell": "Goodbye"}\n',
    "locales/de.json": '{"farewell": "Tschüss", "greeting": "Hallo"}\n',
    "locales/fr.json": '{"greeting": "Bonjour", "farewell": "Au revoir"}\n',
    "migrations/0001_add_users.sql": "create table users ();\n",
    "migrations/0002_add_orders.sql": "create table orders ();\n",
    "api/schema.graphql": "type Invoice { id: ID }\n",
    "scripts/print-schema.sh": "cat services/*/types.graphql\n",
    "CHANGELOG.md": "# Changes\n",
}
BREAKS |= {
    "services-are-documented": Break({"services/billing/docs/runbook.md": None}, ["services/billing"]),
    "variables-are-documented": Break({".env.example": "DB_URL=postgres://db/shop\n"}, ["compose.yaml:5"]),
    "translations-are-complete": Break(
        {"locales/fr.json": '{"greeting": "Bonjour"}\n'}, ["locales/en.json:1"]
    ),
    "migration-numbers-are-unique": Break(
        {"migrations/0002_add_carts.sql": "create table carts ();\n"},
        ["migrations/0002_add_carts.sql", "migrations/0002_add_orders.sql"],
    ),
    "api-changes-are-announced": Break({"api/schema.graphql": "type Bill { id: ID }\n"}, ["CHANGELOG.md"]),
    "schema-is-up-to-date": Break({"services/billing/types.graphql": "type Bill { id: ID }\n"}, ["."]),
    "todos-name-a-ticket": edit("services/billing/tax.go", "// TODO(SHOP-8): round\n// TODO(ana): VAT\n", 2),
    "no-large-files": edit("services/billing/dump.bin", bytes(500_001)),
    "sign-in-is-reviewed": Break({"services/accounts/signin/token.go": "package token\n"}, [], "unevaluable"),
}

PROJECTS["python"] = {
    "pyproject.toml": '[project]\nname = "shop"\ndependencies = ["requests", "sqlalchemy"]\n',
    "src/shop/__init__.py": "",
    "src/shop/settings.py": "import os\n\nDATABASE = os.environ['DATABASE']\n",
    "src/shop/api/routes.py": "from shop.services import checkout\n\nasync def pay():\n    checkout.pay()\n",
    "src/shop/services/__init__.py": "",
    "src/shop/services/checkout.py": (
        "from sqlalchemy import select, text\nfrom ..domain import errors\n\n"
        "def pay():\n    return select(1), select(2), text('select 3')\n"
    ),
    "src/shop/domain/errors.py": "class ShopError(Exception): ...\nclass SoldOutError(ShopError): ...\n",
    "tests/services/test_checkout.py": "",
}
BREAKS |= {
    "layers-point-down": edit("src/shop/services/mail.py", "def link():\n    from ..api import routes\n", 2),
    "domain-is-plain-python": edit("src/shop/domain/order.py", "import enum\nfrom .. import settings\n", 2),
    "environment-stays-in-settings": edit(
        "src/shop/api/debug.py", "import os as o\nON = o.getenv('DEBUG')\n", 2
    ),
    "coroutines-do-not-block": edit(
        "src/shop/api/poll.py",
        "from time import sleep\nclass Poller:\n    async def wait(self):\n        sleep(1)\n",
        4,
    ),
    "errors-share-a-base": edit(
        "src/shop/services/refund.py",
        "from ..domain.errors import SoldOutError\nclass Gone(SoldOutError): ...\n",
        2,
    ),
    "services-have-tests": Break(
        {"tests/services/test_checkout.py": None}, ["src/shop/services/checkout.py"]
    ),
    "orm-or-raw-sql": Break(
        {"src/shop/api/report.py": "import sqlalchemy as sa\nsa.text('select 4')\n"}, [], "drifted"
    ),
}

PROJECTS["typescript"] = {
    "package.json": '{"name": "shop", "dependencies": {"date-fns": "4"}}\n',
    "tsconfig.json": '{\n// Aliases\n"compilerOptions": {"strict": true, "paths": {"@/*": ["./src/*"]}}}\n',
    "src/app/main.tsx": (
        "import { total } from '@/features/cart/total'\nexport const App = () => <p>{total}</p>\n"
    ),
    "src/features/cart/total.ts": "import { round } from '@/shared/money'\nexport const total = round(1)\n",
    "src/features/search/query.js": "import { get } from '../../shared/client'\n",
    "src/shared/money.ts": "export const round = Math.round\n",
    "src/shared/client.ts": "export const get = (url: string) => fetch(url)\n",
    "src/server/db.ts": "export const db = {}\nexport type Row = {}\n",
}
BREAKS |= {
    "features-are-independent": edit(
        "src/features/wishes/list.ts", "export * from '@/features/cart/total'\n", 1
    ),
    "no-import-cycles": Break({"src/shared/money.ts": "import '@/app/main'\n"}, ["src/shared/money.ts:1"]),
    "browser-reaches-no-server-code": Break(
        {"src/shared/money.ts": "export { db } from '@/server/db'\n"}, ["src/features/cart/total.ts:1"]
    ),
    "requests-use-the-client": edit(
        "src/features/cart/Cart.vue", "<script setup>\nfetch('/cart')\n</script>\n", 2
    ),
    "compiler-is-strict": edit("tsconfig.json", '{"compilerOptions": {"target": "es2022"}}\n'),
    "one-date-library": edit("tools/package.json", '{"devDependencies": {"dates": "npm:moment@2"}}\n', 1),
    "javascript-to-typescript": Break({"src/features/search/Box.jsx": "export {}\n"}, [], "drifted"),
}

JAVA = "src/main/java/com/acme/shop"
KOTLIN = "src/main/kotlin/com/acme/shop"
PROJECTS["jvm"] = {
    "settings.gradle.kts": 'include(":core", ":features:cart", ":features:search")\n',
    "core/build.gradle.kts": "",
    "features/cart/build.gradle.kts": 'dependencies { implementation(project(":core")) }\n',
    "features/search/build.gradle.kts": "dependencies { implementation(projects.core) }\n",
    f"{JAVA}/domain/Order.java": "package com.acme.shop.domain;\npublic record Order(long id) {}\n",
    f"{KOTLIN}/application/Orders.kt": (
        "package com.acme.shop.application\nimport com.acme.shop.domain.Order\n"
        "interface Orders {\n  fun find(): Order\n}\n"
    ),
    f"{JAVA}/adapter/persistence/OrderRow.java": (
        "package com.acme.shop.adapter.persistence;\nimport jakarta.persistence.Entity;\n"
        "@Entity public class OrderRow { long id; }\n"
    ),
    f"{JAVA}/adapter/web/OrderController.java": (
        "package com.acme.shop.adapter.web;\nimport com.acme.shop.application.Orders;\n"
        "import org.springframework.web.bind.annotation.*;\n"
        "@RestController public class OrderController {\n  private final Orders orders;\n"
        "  OrderController(Orders orders) { this.orders = orders; }\n"
        "  @GetMapping public long latest() { return orders.find().id(); }\n}\n"
    ),
}
ROW_CONTROLLER = (
    "package com.acme.shop.adapter.web;\nimport com.acme.shop.adapter.persistence.OrderRow;\n"
    "@RestController class RowController {\n"
    "  @GetMapping ResponseEntity<List<OrderRow>> all() { return null; }\n}\n"
)
BREAKS |= {
    "adapters-point-inward": edit(f"{JAVA}/adapter/web/RowController.java", ROW_CONTROLLER, 2),
    "no-field-injection": edit(
        f"{JAVA}/application/Mail.java",
        "package com.acme.shop.application;\nimport org.springframework.beans.factory.annotation.Autowired;\n"
        "class Mail {\n  @Autowired(required = false) private Orders orders;\n}\n",
        4,
    ),
    "controllers-are-easy-to-find": edit(
        f"{KOTLIN}/application/Pay.kt",
        "package com.acme.shop.application\n@RestController class PayController\n",
        2,
    ),
    "controllers-expose-no-entities": edit(f"{JAVA}/adapter/web/RowController.java", ROW_CONTROLLER, 4),
    "feature-modules-are-independent": edit(
        "features/search/build.gradle.kts", "dependencies {\n  api(projects.features.cart)\n}\n", 2
    ),
    "no-global-scope": edit(
        "features/cart/src/main/kotlin/Sync.kt",
        "fun sync() {\n  kotlinx.coroutines.GlobalScope.async { }\n}\n",
        2,
    ),
}

PROJECTS["csharp"] = {
    "src/Domain/Shop.Domain.csproj": (
        '<Project Sdk="Microsoft.NET.Sdk"><ItemGroup>\n'
        '<ProjectReference Include="..\\Kernel\\Shop.SharedKernel.csproj" />\n'
        '<PackageReference Include="Acme.Analyzers" PrivateAssets="all" />\n</ItemGroup></Project>\n'
    ),
    "src/Modules/Billing/Contracts/Paid.cs": (
        "namespace Shop.Modules.Billing.Contracts;\npublic record Paid;\n"
    ),
    "src/Modules/Billing/Domain/Invoice.cs": (
        "namespace Shop.Modules.Billing.Domain;\npublic class Invoice {}\n"
    ),
    "src/Modules/Orders/ShipHandler.cs": (
        "using MediatR;\nusing Shop.Modules.Billing.Contracts;\nnamespace Shop.Modules.Orders;\n"
        "abstract class Handler<T> : IRequestHandler<T> {}\nsealed class ShipHandler : Handler<Paid> {}\n"
    ),
    "src/Web/OrdersController.cs": (
        "using Microsoft.AspNetCore.Mvc;\n"
        "namespace Shop.Web;\npublic abstract class Api : ControllerBase {}\n"
        'public class OrdersController : Api {\n  [HttpGet, Authorize("staff")] public int Count() => 1;\n}\n'
    ),
}
BREAKS |= {
    "modules-use-contracts": edit(
        "src/Modules/Orders/Order.cs",
        "namespace Shop.Modules.Orders;\nclass Order { Billing.Domain.Invoice bill; }\n",
        2,
    ),
    "domain-has-few-references": edit(
        "src/Domain/Shop.Domain.csproj",
        (
            '<Project><ItemGroup>\n<ProjectReference Include="..\\Db\\Shop.Db.csproj" />\n'
            "</ItemGroup></Project>\n"
        ),
        2,
    ),
    "handlers-are-internal": edit(
        "src/Modules/Orders/CancelHandler.cs",
        "namespace Shop.Modules.Orders;\nclass CancelHandler : Handler<int> {}\n",
        2,
    ),
    "time-comes-from-a-provider": edit(
        "src/Domain/Offer.cs", "class Offer {\n  bool Over => System.DateTime.UtcNow.Year > 2030;\n}\n", 2
    ),
    "endpoints-state-their-access": edit(
        "src/Web/RefundsController.cs",
        (
            "namespace Shop.Web;\npublic class RefundsController : Api {\n"
            "  [HttpPost] public void Refund() {}\n}\n"
        ),
        3,
    ),
}

PROJECTS["go"] = {
    "go.mod": "module example.com/shop\n\ngo 1.24.0\n\nrequire github.com/jackc/pgx/v5 v5.7.0\n",
    "Dockerfile": "FROM golang:1.24-alpine AS build\nFROM scratch\n",
    "cmd/shop/main.go": 'package main\n\nimport "os"\n\nfunc main() { os.Exit(0) }\n',
    "internal/store/store.go": 'package store\n\nimport "database/sql"\n\ntype Store struct{ db *sql.DB }\n',
    "internal/api/api.go": (
        'package api\n\nimport "example.com/shop/internal/store"\n\nvar orders store.Store\n'
    ),
}
BREAKS |= {
    "sql-stays-in-the-store": edit(
        "internal/api/report.go", 'package api\n\nimport (\n\t"github.com/jackc/pgx/v5/pgxpool"\n)\n', 4
    ),
    "only-main-exits": edit(
        "internal/store/open.go",
        'package store\n\nimport l "log"\n\nfunc open(err error) { l.Fatal(err) }\n',
        5,
    ),
    "contexts-are-passed": edit(
        "internal/api/worker.go",
        'package api\n\nimport "context"\n\ntype worker struct {\n\tcontext.Context\n}\n',
        6,
    ),
    "go-versions-agree": Break({"go.mod": "module example.com/shop\n\ngo 1.25\n"}, ["Dockerfile:1"]),
}

PROJECTS["rust"] = {
    "Cargo.toml": '[workspace]\nmembers = ["crates/*"]\n\n[workspace.lints.rust]\nunsafe_code = "forbid"\n',
    "crates/core/Cargo.toml": '[package]\nname = "shop-core"\n\n[lints]\nworkspace = true\n',
    "crates/core/src/lib.rs": (
        "pub struct PriceError;\nimpl std::error::Error for PriceError {}\n\n"
        "#[cfg(test)]\nmod tests {\n    #[test]\n    fn parses() { assert_eq!(price().unwrap(), 1); }\n}\n"
    ),
    "crates/server/Cargo.toml": (
        'lints.workspace = true\n\n[package]\nname = "shop-server"\n\n[dependencies]\ntokio = "1"\n'
    ),
    "crates/server/src/main.rs": "use tokio::net::TcpListener;\n\nfn main() {}\n",
}
BREAKS |= {
    "core-does-no-io": edit("crates/core/src/rates.rs", 'fn load() {\n    std::fs::read("rates");\n}\n', 2),
    "no-unwrap": edit(
        "crates/server/src/main.rs", 'fn main() {\n    println!("{}", port().unwrap());\n}\n', 2
    ),
    "crates-inherit-lints": edit(
        "crates/cli/Cargo.toml", '[package]\nname = "cli"\n\n[lints.rust]\nunused = "allow"\n'
    ),
    "errors-implement-error": edit(
        "crates/server/src/http.rs", "#[derive(Debug)]\npub struct HttpError(u16);\n", 2
    ),
}

WORKLOAD = (
    "kind: Service\nspec: {ports: [{port: 80}]}\n---\nkind: Deployment\nspec:\n  template:\n    spec:\n"
    "      containers:\n        - {name: web, resources: {limits: {memory: 1Gi}}}\n"
)
WORKFLOW = (
    "on: push\njobs:\n  test:\n    timeout-minutes: 10\n    steps:\n"
    f"      - uses: acme/checkout@{'0123456789' * 4} # v4\n      - run: make test\n"
)
PROJECTS["infrastructure"] = {
    "main.tf": 'module "logs" {\n  source = "./modules/bucket"\n}\n',
    "database.tf": 'resource "aws_db_instance" "orders" {\n  deletion_protection = true\n}\n',
    "modules/bucket/main.tf": 'resource "aws_s3_bucket" "this" {\n  bucket = var.name\n}\n',
    "Dockerfile": "FROM golang AS build\nRUN make\n\nFROM alpine\nUSER 10001\n",
    "deploy/web.yaml": WORKLOAD,
    "deploy/settings.yaml": "kind: ConfigMap\ndata: {mode: live}\n",
    ".github/workflows/test.yml": WORKFLOW,
    ".github/workflows/nightly.yml": "on: schedule\njobs:\n  test:\n    uses: ./.github/workflows/test.yml\n",
}
BREAKS |= {
    "buckets-come-from-the-module": edit(
        "live/exports.tf", 'resource "aws_s3_bucket" "exports" {\n  bucket = "exports"\n  tags   = {}\n}\n', 1
    ),
    "databases-are-protected": edit(
        "reports.tf", 'resource "aws_db_instance" "reports" {\n  engine = "mysql"\n}\n', 1
    ),
    "images-drop-root": edit("Dockerfile", "FROM golang AS build\nUSER app\n\nFROM alpine\n# USER app\n"),
    "containers-limit-memory": edit("deploy/web.yaml", WORKLOAD + "        - {name: proxy}\n", 10),
    "actions-are-pinned": edit(
        ".github/workflows/test.yml", WORKFLOW + "      - uses: acme/upload@main\n", 8
    ),
    "jobs-have-a-timeout": edit(
        ".github/workflows/test.yml", WORKFLOW + "  lint:\n    steps: [{run: make}]\n", 8
    ),
}
