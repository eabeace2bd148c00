package io.crossdock.cli.config;

import io.crossdock.cli.shell.Failure;
import java.nio.file.Path;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.Tag;

/** Reads the nodes of one YAML file. No error quotes a line of the file, which might hold a secret. */
record YamlNodes(Path file) {
    String text(Node node, String what) {
        if (node instanceof ScalarNode scalar) {
            return scalar.getValue();
        }
        throw mistake(node, what + " must be a single value");
    }

    Failure mistake(Node at, String what) {
        return Failure.usage(file + ":" + line(at) + ": " + what);
    }

    Failure noValue(Node at, String key) {
        return mistake(at, key + " has no value; give one, in quotes if it starts with #, or remove the line");
    }

    static boolean isNull(Node node) {
        return node.getTag().equals(Tag.NULL);
    }

    static int line(Node node) {
        return node.getStartMark().getLine() + 1;
    }
}
