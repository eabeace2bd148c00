package io.crossdock.core.engine.routing;

import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Values by topic filter. Matching follows all open paths at once, so no mix of wildcards makes it slow. Not thread-safe. */
public final class TopicTree<T> {
    private static final class Node<T> {
        final boolean matchesMany;
        Map<String, Node<T>> children = Map.of();

        @Nullable
        Node<T> one;

        @Nullable
        Node<T> many;

        Set<T> values = Set.of();

        Node(boolean matchesMany) {
            this.matchesMany = matchesMany;
        }

        @Nullable
        Node<T> child(TopicFilter.Level level) {
            return switch (level.kind()) {
                case LITERAL -> children.get(level.text());
                case ONE -> one;
                default -> many;
            };
        }

        // Most nodes have one child or one value, for which the immutable collections are far smaller.
        void setChild(TopicFilter.Level level, @Nullable Node<T> child) {
            if (level.kind() == TopicFilter.Kind.ONE) {
                one = child;
            } else if (level.kind() != TopicFilter.Kind.LITERAL) {
                many = child;
            } else if (children.size() == (child == null ? 1 : 0)) {
                children = child == null ? Map.of() : Map.of(level.text(), child);
            } else {
                children = children instanceof HashMap ? children : new HashMap<>(children);
                children.compute(level.text(), (text, old) -> child);
            }
        }

        void add(T value) {
            if (values.isEmpty()) {
                values = Set.of(value);
            } else {
                values = values instanceof LinkedHashSet ? values : new LinkedHashSet<>(values);
                values.add(value);
            }
        }

        void remove(T value) {
            if (values.size() > 1) {
                values.remove(value);
            } else if (values.contains(value)) {
                values = Set.of();
            }
        }

        boolean isEmpty() {
            return values.isEmpty() && children.isEmpty() && one == null && many == null;
        }
    }

    private final Node<T> root = new Node<>(false);

    /** Returns how many values the filter now has. */
    public int add(TopicFilter filter, T value) {
        Node<T> node = root;
        for (TopicFilter.Level level : path(filter)) {
            Node<T> child = node.child(level);
            if (child == null) {
                child = new Node<>(level.kind() == TopicFilter.Kind.ZERO_OR_MORE);
                node.setChild(level, child);
            }
            node = child;
        }
        node.add(value);
        return node.values.size();
    }

    /** Returns how many values the filter still has. */
    public int remove(TopicFilter filter, T value) {
        return remove(root, path(filter), 0, value);
    }

    private int remove(Node<T> node, List<TopicFilter.Level> path, int depth, T value) {
        if (depth == path.size()) {
            node.remove(value);
            return node.values.size();
        }
        Node<T> child = node.child(path.get(depth));
        int left = child == null ? 0 : remove(child, path, depth + 1, value);
        if (child != null && child.isEmpty()) {
            node.setChild(path.get(depth), null);
        }
        return left;
    }

    private static List<TopicFilter.Level> path(TopicFilter filter) {
        List<TopicFilter.Level> path = new ArrayList<>();
        for (TopicFilter.Level level : filter.levels()) {
            if (level.kind() == TopicFilter.Kind.ONE_OR_MORE) {
                path.add(TopicFilter.Level.ONE);
                path.add(TopicFilter.Level.ZERO_OR_MORE);
            } else {
                path.add(level);
            }
        }
        return path;
    }

    /** Leaves the rule on {@code $} to the caller. */
    public List<T> match(Topic topic) {
        // A node for many levels stays open once it is reached, so those are kept apart.
        Set<Node<T>> lasting = new LinkedHashSet<>();
        List<Node<T>> open = new ArrayList<>();
        reach(root, open, lasting);
        for (String level : topic.levels()) {
            List<Node<T>> from = open;
            from.addAll(lasting);
            open = new ArrayList<>();
            for (Node<T> node : from) {
                reach(node.children.get(level), open, lasting);
                reach(node.one, open, lasting);
            }
        }
        open.addAll(lasting);
        List<T> found = new ArrayList<>();
        open.forEach(node -> found.addAll(node.values));
        return found;
    }

    private void reach(@Nullable Node<T> node, List<Node<T>> open, Set<Node<T>> lasting) {
        if (node != null && (node.matchesMany ? lasting.add(node) : open.add(node))) {
            reach(node.many, open, lasting);
        }
    }
}
