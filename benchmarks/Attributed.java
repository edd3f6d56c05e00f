import com.sun.source.tree.*;
import com.sun.source.util.*;
import java.util.*;
import javax.lang.model.element.*;
import javax.lang.model.type.*;
import javax.tools.*;

/** Prints "FILE TYPE" for each type that javac finds a file to name, or one of its expressions to have. */
public class Attributed {
    public static void main(String[] arguments) throws Exception {
        var compiler = ToolProvider.getSystemJavaCompiler();
        var files = compiler.getStandardFileManager(null, null, null);
        var sources = files.getJavaFileObjectsFromStrings(new String(System.in.readAllBytes()).lines().toList());
        var task = (JavacTask) compiler.getTask(null, files, problem -> {}, List.of(arguments), null, sources);
        var units = task.parse();
        task.analyze();
        var trees = Trees.instance(task);
        for (var unit : units) {
            var found = new TreeSet<String>();
            new TreePathScanner<Void, Void>() {
                @Override
                public Void scan(Tree tree, Void unused) {
                    if (tree instanceof ExpressionTree) {
                        var path = new TreePath(getCurrentPath(), tree);
                        add(trees.getTypeMirror(path));
                        if (tree instanceof MemberReferenceTree
                                && trees.getElement(path) instanceof ExecutableElement method) {
                            add(method.getReturnType());
                        }
                    }
                    return super.scan(tree, unused);
                }

                void add(TypeMirror type) {
                    if (type instanceof ArrayType array) {
                        add(array.getComponentType());
                    } else if (type instanceof DeclaredType declared) {
                        found.add(task.getElements().getBinaryName((TypeElement) declared.asElement()).toString());
                    }
                }
            }.scan(new TreePath(unit), null);
            found.forEach(type -> System.out.println(unit.getSourceFile().getName() + " " + type));
        }
    }
}
