package io.crossdock.stream.group;

import io.crossdock.api.StateChange;
import io.crossdock.api.StateStore;
import io.crossdock.stream.codec.Stored;
import io.crossdock.stream.config.GroupConfig;
import io.netty.buffer.Unpooled;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** The configs of one shard's groups, owned by the coordinators' loop. As in Kafka, they exist before their group and outlast it. */
public final class GroupConfigs {
    static final String KEY = "config";

    private final StateStore store;
    private final GroupConfig defaults;
    private final Map<String, GroupConfig> byGroup = new TreeMap<>();

    GroupConfigs(StateStore store, GroupConfig defaults) {
        this.store = store;
        this.defaults = defaults;
    }

    void restore(String group, byte[] value) {
        byGroup.put(group, defaults.restored(Stored.pairs(Unpooled.wrappedBuffer(value))));
    }

    public GroupConfig of(String group) {
        return byGroup.getOrDefault(group, defaults);
    }

    /** The groups that have any config set. */
    public Set<String> names() {
        return byGroup.keySet();
    }

    /** With {@code replace}, the configs that the changes leave out go back to their defaults. */
    public Future<GroupConfig> alter(
            String group, Map<String, @Nullable String> changes, boolean replace, boolean validateOnly) {
        ModernGroup.checkId("group id", group);
        GroupConfig next = (replace ? defaults : of(group)).with(changes);
        if (validateOnly) {
            return Future.succeededFuture(next);
        } else if (next.given().isEmpty()) {
            byGroup.remove(group);
        } else if (byGroup.size() < Groups.MAX_GROUPS || byGroup.containsKey(group)) {
            byGroup.put(group, next);
        } else {
            throw Errors.POLICY_VIOLATION.exception(
                    "this group's shard has configs for " + Groups.MAX_GROUPS + " groups already");
        }
        return store.write(List.of(record(group))).map(next);
    }

    StateChange record(String group) {
        Map<String, String> given = of(group).given();
        return new StateChange(
                Groups.PREFIX + group,
                KEY,
                given.isEmpty() ? null : Stored.encode(out -> Stored.writePairs(out, given)));
    }
}
