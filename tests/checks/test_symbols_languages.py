"""What `symbols` sees in the languages that import names: Python, TypeScript, JavaScript, Go and Rust."""

import random

import pytest

PYTHON = {
    "shop/__init__.py": "from .db import *\n",
    "shop/db.py": "import abc\nclass Model(abc.ABC):\n    def save(self) -> 'Model': ...\nAlias = Model\n",
    "shop/app.py": """import os.path as p, shop
from dataclasses import dataclass
from shop import Alias, Model
from subprocess import run

@dataclass(frozen=True)
class Cart(shop.Model):
    size: int
    def __init__(self, other: "Model | None"):
        self._other = other
    @property
    def total(self) -> int: return self._other.save()
    @staticmethod
    async def load(run): return run(p.join("a"))
    class Meta(Alias): ...
class Model(Model): ...
@app.route("/a", methods=["GET"])
def view():
    return [run(x) for x in ()]
""",
}
TYPESCRIPT = {
    "tsconfig.json": '{"compilerOptions": {"paths": {"@/*": ["./src/*"]}}}',
    "src/db/base.ts": "export default abstract class Base<T> { save(): void {} }\nexport interface Job {}\n",
    "src/db/index.ts": "export {default as Model} from './base';\nexport * from './base';\n",
    "src/app.tsx": """import {Model as M, type Job} from '@/db';
import * as db from './db';
import axios from 'axios';
@Component({selector: 'app-cart'})
export class Cart extends M<string> implements Job {
  #count = 0;
  constructor(private readonly other: db.Model<Job>) { super(); }
  @Get('a') static async load(a, b) { return axios.get('a'); }
  get total(): number { return this.other.save(); }
  click = async () => 1;
}
const Late = class extends db.Model {};
const view = (axios) => <div>{axios.get('a')}</div>;
function hidden() {}
export {Late, view};
""",
}
JAVASCRIPT = {
    "base.js": "class Base {}\nmodule.exports = Base;\n",
    "more.js": "const B = require('./base');\nexports.B = B;\n",
    "app.js": """const {B: Parent} = require('./more');
const fs = require('node:fs');
class Cart extends Parent {
  static size = 1;
  constructor(a, {b}) { this.a = fs.readFileSync(a); }
}
""",
}
VUE = {"app.vue": "<template><p/></template>\n<script lang='ts'>\nexport class Cart {}\n</script>\n"}
GO = {
    "go.mod": "module x.io/shop\n",
    "db/db.go": "package db\ntype Conn struct{}\nfunc (c *Conn) Query() {}\n",
    "app/more.go": "package app\nfunc (c Cart) Close() error { return nil }\n",
    "app/app.go": """package app
import ("os"; store "x.io/shop/db")
type Cart struct {
	conns []*store.Conn
	Main *store.Conn
}
func (c *Cart) Load(a, b int) { c.Main.Query() }
func quit() { os.Exit(1) }
""",
}
RUST = {
    "Cargo.toml": '[package]\nname = "shop"\nedition = "2021"\n',
    "src/lib.rs": "mod app;\nmod db;\npub use db::Job;\n",
    "src/db.rs": "pub trait Job {}\nimpl Job for crate::app::Cart {}\npub fn query() {}\n",
    "src/app.rs": """use crate::{db::{self, query as ask}, Job};
use std::process;
#[derive(Debug, Clone)]
pub struct Cart {
    pub(crate) jobs: Vec<Box<dyn Job>>,
}
impl Cart {
    pub async fn load(&self, a: u8) { ask(); }
    fn quit() { println!("{}", process::exit(1)); }
    fn other(&self) { super::db::query(); }
}
""",
}
MEMBER = ["function", "method", "constructor", "field"]


@pytest.mark.parametrize(
    ("files", "condition", "lines"),
    [
        (PYTHON, {"extends": "shop.Model"}, [7, 15, 16]),
        (PYTHON, {"is": "final"}, [8, 10, 12]),
        (PYTHON, {"visibility": "private"}, [10]),
        (PYTHON, {"all": [{"is": "static"}, {"is": "async"}], "parameters": 1}, [14]),
        (PYTHON, {"kind": "constructor", "parameters": 1}, [9]),
        (PYTHON, {"annotated": "dataclasses.dataclass"}, [7]),
        (PYTHON, {"annotated": {"name": "route", "with": {"value": "/a"}}}, [18]),
        (PYTHON, {"annotated": "app.route"}, [18]),
        (PYTHON, {"uses": "subprocess.run"}, [18]),
        (PYTHON, {"kind": "method", "uses": "os.path.join"}, [14]),
        (PYTHON, {"kind": "field", "type": "int"}, [8]),
        (TYPESCRIPT, {"extends": "@/db.Model"}, [5, 12]),
        (TYPESCRIPT, {"extends": "Job"}, [5]),
        (TYPESCRIPT, {"visibility": "private"}, [6, 7, 14]),
        (TYPESCRIPT, {"is": "async"}, [8, 10]),
        (TYPESCRIPT, {"is": "final", "owner": "Cart"}, [7, 9]),
        (TYPESCRIPT, {"annotated": "Get", "parameters": 2}, [8]),
        (TYPESCRIPT, {"annotated": {"with": {"selector": "app-*"}}}, [5]),
        (TYPESCRIPT, {"kind": MEMBER, "uses": "axios.get"}, [8]),
        (TYPESCRIPT, {"kind": "property", "uses": "Base.save"}, [9]),
        (TYPESCRIPT, {"kind": "function", "parameters": 1}, [13]),
        (JAVASCRIPT, {"extends": "Base"}, [3]),
        (JAVASCRIPT, {"kind": "field"}, [4, 5]),
        (JAVASCRIPT, {"parameters": 2, "uses": "fs.readFileSync"}, [5]),
        (VUE, {"kind": "class"}, [3]),
        (GO, {"has": {"name": "Close", "type": "error"}}, [3]),
        (GO, {"visibility": "package"}, [4, 8]),
        (GO, {"kind": "field", "type": "x.io/shop/db.Conn"}, [4, 5]),
        (GO, {"owner": "Cart", "parameters": 2, "uses": "Conn.Query"}, [7]),
        (GO, {"uses": "os.Exit"}, [8]),
        (RUST, {"all": [{"extends": "crate::Job"}, {"extends": "Clone"}]}, [4]),
        (RUST, {"visibility": "internal", "type": "Job"}, [5]),
        (RUST, {"is": "async", "parameters": 1, "owner": "Cart"}, [8]),
        (RUST, {"is": "static", "uses": "std::process::exit"}, [9]),
        (RUST, {"kind": "method", "uses": "crate::db::query"}, [8, 10]),
    ],
)
def test_what_a_condition_picks(repo, files, condition, lines):
    path = list(files)[-1]
    done = repo.judge({"scope": path, "check": {"type": "symbols", "forbid": condition}}, files)
    assert done.places() == [f"{path}:{line}" for line in lines]


@pytest.mark.parametrize("seed", range(8))
def test_a_hierarchy_is_found_however_it_is_imported(repo, seed):
    draw = random.Random(seed)
    files = {"p/__init__.py": "".join(f"from .m{n} import C{n}\n" for n in range(12))}
    descends = {0}
    files["p/m0.py"] = "class C0: ...\n"
    for n in range(1, 12):
        base = draw.randrange(1 if n > 2 else 0, n)
        statement, name = draw.choice(
            [
                (f"from p.m{base} import C{base} as B", "B"),
                (f"from .m{base} import *", f"C{base}"),
                (f"import p.m{base}", f"p.m{base}.C{base}"),
                (f"from . import m{base} as m", f"m.C{base}"),
                (f"from p import C{base}", f"C{base}[int]"),
            ]
        )
        has_base = n == 1 or draw.random() < 0.8
        files[f"p/m{n}.py"] = f"{statement}\nclass C{n}({name if has_base else ''}): ...\n"
        descends |= {n} if has_base and base in descends else set()
    done = repo.judge({"scope": "p", "check": {"type": "symbols", "forbid": {"extends": "p.C0"}}}, files)
    assert set(done.places()) == {f"p/m{n}.py:2" for n in descends - {0}}


def test_aliases_that_name_themselves_or_double_are_followed_to_an_end(repo):
    lines = ["class Order {}", "type T0<X> = [X, Order, T0<T0<X>>, T0<X[]>];"]
    lines += [f"type T{n}<X> = [T{n - 1}<T{n - 1}<X>>, T{n - 1}<X>];" for n in range(1, 40)]
    files = {"a.ts": "\n".join([*lines, "let all: T39<string>;\n"])}
    check = {"type": "symbols", "that": {"kind": "field"}, "forbid": {"type": "Order"}}
    assert repo.judge({"scope": "a.ts", "check": check}, files).places() == ["a.ts:42"]


@pytest.mark.parametrize(
    ("condition", "lines"),
    [
        ({"raw_type": "context.Context", "name": "Context"}, [4]),
        ({"raw_type": {"kind": "struct", "name": "base"}}, [5, 7]),
        ({"name": "Box", "visibility": "public"}, [6]),
        ({"uses": "x.io/shop.base.Close"}, [9]),
    ],
)
def test_an_embedded_go_field_is_a_field_named_after_its_type(repo, condition, lines):
    code = """package shop
import "context"
type worker struct {
	context.Context
	*base
	Box[int]
	other base
}
func (w worker) stop() { w.base.Close() }
type base struct{}
func (b base) Close() {}
type Box[T any] struct{}
"""
    check = {"type": "symbols", "that": {"kind": ["field", "method"]}, "forbid": condition}
    done = repo.judge({"scope": "*.go", "check": check}, {"go.mod": "module x.io/shop\n", "a.go": code})
    assert done.places() == [f"a.go:{line}" for line in lines]
