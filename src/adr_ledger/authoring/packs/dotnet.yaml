id: starter-dotnet
title: .NET code avoids known traps and builds the same way twice
status: accepted
decision: >-
  BinaryFormatter is not used, tasks are awaited, debugger calls are taken out before a commit, and
  packages have fixed versions.
---
id: dotnet-no-binary-formatter
decision: starter-dotnet
kind: hard
rule: C# code does not use BinaryFormatter, which runs code from the data that it reads.
fix: Use System.Text.Json or another serializer with a fixed schema.
scope: {include: "*.cs", exclude: "**/obj"}
check: {type: code, language: csharp, forbid: BinaryFormatter}
examples:
  bad: [{path: BadExample.cs, text: "class A { object f = new BinaryFormatter(); }"}]
---
id: dotnet-no-blocking-on-tasks
decision: starter-dotnet
kind: hard
rule: C# code does not block on a task with GetAwaiter().GetResult().
fix: Await it. Blocking can deadlock, and starves the thread pool.
scope: {include: "*.cs", exclude: "**/obj"}
check: {type: code, language: csharp, forbid: "$TASK.GetAwaiter().GetResult()"}
examples:
  bad: [{path: BadExample.cs, text: "class A { int F() { return Load().GetAwaiter().GetResult(); } }"}]
---
id: dotnet-no-debugger
decision: starter-dotnet
kind: hard
rule: No debugger call is left in C# code.
fix: Take it out.
scope: {include: "*.cs", exclude: "**/obj"}
check:
  type: code
  language: csharp
  forbid: ["Debugger.Break()", "Debugger.Launch()", "$NAMESPACE.Debugger.Break()", "$NAMESPACE.Debugger.Launch()"]
examples:
  bad:
    - {path: BadExample.cs, text: 'class A { void F() { Debugger.Break(); Debugger.Launch(); } }'}
    - {path: BadExample.cs, text: 'class A { void F() { Diagnostics.Debugger.Break(); } }'}
    - {path: BadExample.cs, text: 'class A { void F() { Diagnostics.Debugger.Launch(); } }'}
---
id: dotnet-fixed-versions
decision: starter-dotnet
kind: hard
rule: No package has a floating version.
fix: Name the version.
scope: {include: ["*.{csproj,fsproj,vbproj,props}"], exclude: "**/obj"}
check:
  type: data
  format: xml
  query: $..['PackageReference','PackageVersion'][?@['@Version']]['@Version']
  not_matches: '\*'
  optional: true
examples:
  bad:
    - path: bad-example/A.csproj
      text: <Project><ItemGroup><PackageReference Include="A" Version="1.*" /></ItemGroup></Project>
