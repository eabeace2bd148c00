package io.crossdock.core.broker.diagnostics;

import io.crossdock.api.Topic;
import io.crossdock.api.admin.TopicEntry;
import io.crossdock.core.broker.security.Action;
import io.crossdock.core.broker.session.ClientSession;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.retained.RetainedNames;
import io.crossdock.core.engine.shard.ShardHandle;
import io.crossdock.core.engine.shard.StoreCommand;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/** One question about the tree of retained topics. It shows no name that its session may not receive on. */
final class TopicListing {
    private static final int NAMES_AT_ONCE = 1_000;

    private final Inspected namespace;
    private final ClientSession session;
    private final String prefix;
    private final String part;
    private final int limit;

    /** With a part it finds whole topics at any depth, and without one it lists the next level. */
    TopicListing(Inspected namespace, ClientSession session, String prefix, String part, int limit) {
        this.namespace = namespace;
        this.session = session;
        this.prefix = prefix;
        this.part = part.toLowerCase(Locale.ROOT);
        this.limit = limit;
    }

    Future<List<TopicEntry>> after(String last) {
        boolean isBranch = part.isEmpty() && last.length() > prefix.length() && last.endsWith("/");
        String from = last.isEmpty() || last.compareTo(prefix) < 0 ? prefix : RetainedNames.after(last, isBranch);
        return Calls.map(namespace.shards().all(), shard -> new Walk(shard, from).run())
                .map(parts -> {
                    Map<String, TopicEntry> all = new TreeMap<>();
                    parts.forEach(found -> found.forEach(entry -> all.put(entry.name(), entry)));
                    return all.values().stream().limit(limit).toList();
                });
    }

    private boolean sees(String name) {
        Topic topic = Topic.of(name);
        return namespace.permissions().isReplayable(topic) && session.rights().allows(Action.RECEIVE, topic);
    }

    /** The first entries of one shard. */
    private final class Walk {
        private final ShardHandle shard;
        private final List<TopicEntry> found = new ArrayList<>();
        private String from;

        /** One topic is enough to show its branch, unless the session may not see that one. */
        private boolean skips = part.isEmpty();

        Walk(ShardHandle shard, String from) {
            this.shard = shard;
            this.from = from;
        }

        Future<List<TopicEntry>> run() {
            return Calls.repeat(() -> shard.ask(
                                    session.loop(),
                                    new StoreCommand.ListRetained(
                                            namespace.catalog().id(), prefix, from, part, skips, NAMES_AT_ONCE))
                            .map(page -> take(page) && found.size() < limit && !session.isClosed()))
                    .map(found);
        }

        /** Returns whether there are more. */
        private boolean take(RetainedNames page) {
            boolean skipped = skips;
            for (int i = 0; i < page.topics().size() && found.size() < limit; i++) {
                String topic = page.topics().get(i);
                boolean isBranch = part.isEmpty() && topic.indexOf('/', prefix.length()) >= 0;
                if (topic.compareTo(from) < 0) {
                    continue;
                }
                if (sees(topic)) {
                    String name = isBranch ? RetainedNames.branchOf(prefix, topic) : topic;
                    found.add(new TopicEntry(
                            name, isBranch, isBranch ? 0 : page.sizes().get(i)));
                    from = RetainedNames.after(name, isBranch);
                    skips = part.isEmpty();
                } else if (isBranch
                        && !session.rights()
                                .mayReceiveBelow(List.of(topic.substring(0, topic.indexOf('/', prefix.length()))
                                        .split("/", -1)))) {
                    from = RetainedNames.after(RetainedNames.branchOf(prefix, topic), true);
                    skips = true;
                } else if (isBranch && skipped) {
                    from = RetainedNames.after(topic, false);
                    skips = false;
                    return true;
                }
            }
            String resume = page.resume();
            if (resume != null && resume.compareTo(from) > 0) {
                from = resume;
            }
            return resume != null;
        }
    }
}
