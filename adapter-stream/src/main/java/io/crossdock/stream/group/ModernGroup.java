package io.crossdock.stream.group;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Futures;
import io.crossdock.api.StateChange;
import io.crossdock.stream.assignment.PartitionKey;
import io.crossdock.stream.assignment.TopicShape;
import io.crossdock.stream.codec.Stored;
import io.crossdock.stream.config.GroupConfig;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.vertx.core.Future;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/**
 * A group whose partitions the broker assigns. It is a state machine that touches no store: a request changes it in
 * memory, and {@link #takeRecords} returns what must be stored before that request is answered.
 *
 * <p>Its epoch rises whenever its members, their subscriptions or their topics change. The state group has the epoch and the topics under {@link #type}, and each member under {@code member/ID}.
 */
public abstract class ModernGroup extends Group {
    /** What a group reads from outside. */
    public interface Context {
        long nowMillis();

        long steadyMillis();

        @Nullable
        TopicShape topic(String name);

        GroupConfig config(String group);
    }

    /**
     * The answer to a heartbeat.
     *
     * @param assignment null if the member knows it
     * @param patternDue the member's pattern if it is time to match it against the topics again, or else empty
     */
    public record Beat(
            String memberId,
            int epoch,
            int intervalMillis,
            @Nullable Set<PartitionKey> assignment,
            String patternDue) {
        static Beat left(String memberId, int epoch) {
            return new Beat(memberId, epoch, 0, null, "");
        }
    }

    static final int JOINING = 0;
    static final int LEAVING = -1;

    private static final String MEMBER_PREFIX = "member/";
    private static final byte LAYOUT = 1;
    private static final int MAX_ID_CHARS = 512;

    final Context context;
    final Map<String, ModernMember> members = new LinkedHashMap<>();
    int epoch;

    /** Completes once every record that has been taken is stored. */
    Future<Void> stored = Futures.done();

    private final Set<String> unsavedKeys = new LinkedHashSet<>();
    private Set<String> subscribedNames = Set.of();
    private Map<String, TopicShape> topics = Map.of();
    private boolean membersChanged;

    ModernGroup(String id, Context context) {
        super(id);
        this.context = context;
    }

    /** Runs at the start of each epoch. */
    void assign() {}

    abstract long sessionMillis(ModernMember member);

    @Override
    public String protocolType() {
        return type();
    }

    @Override
    public int size() {
        return members.size();
    }

    public int epoch() {
        return epoch;
    }

    public Collection<ModernMember> members() {
        return members.values();
    }

    @Override
    public Set<String> subscribedTopics() {
        return subscribedNames;
    }

    /** The subscribed topics that existed when the epoch began, by name. */
    public Map<String, TopicShape> topics() {
        return topics;
    }

    Set<TopicShape> topicsOf(ModernMember member) {
        return member.subscription().map(topics::get).filter(Objects::nonNull).collect(Collectors.toSet());
    }

    /** The indexes of these partitions by topic, without the topics that have gone. */
    public Map<TopicShape, List<Integer>> byTopic(Set<PartitionKey> keys) {
        Map<Long, List<Integer>> indexes = PartitionKey.byLog(keys);
        Map<TopicShape, List<Integer>> named = new LinkedHashMap<>();
        for (TopicShape topic : topics.values()) {
            Optional.ofNullable(indexes.get(topic.logId())).ifPresent(found -> named.put(topic, found));
        }
        return named;
    }

    static void checkId(String what, @Nullable String id) {
        if (id != null && (id.isBlank() || id.length() > MAX_ID_CHARS)) {
            throw Errors.INVALID_REQUEST.exception("the " + what + " must have 1 to " + MAX_ID_CHARS + " characters");
        }
    }

    ModernMember member(String memberId) {
        ModernMember member = members.get(memberId);
        if (member == null) {
            throw Errors.UNKNOWN_MEMBER_ID.exception();
        }
        return member;
    }

    ModernMember add(ModernMember member) {
        if (members.size() >= MAX_MEMBERS) {
            throw Errors.GROUP_MAX_SIZE_REACHED.exception("a group may have " + MAX_MEMBERS + " members");
        }
        members.put(member.id, member);
        member.heardMillis = context.steadyMillis();
        subscriptionChanged(member);
        return member;
    }

    void remove(ModernMember member) {
        members.remove(member.id);
        subscriptionChanged(member);
        usedAt(context.nowMillis());
    }

    /** Notes a request of the member. A null stands for what has not changed. */
    void heard(ModernMember member, Caller caller, @Nullable String rackId, @Nullable List<String> topicNames) {
        member.heardMillis = context.steadyMillis();
        if (!caller.equals(member.caller) || (rackId != null && !rackId.equals(member.rackId))) {
            member.caller = caller;
            member.rackId = rackId == null ? member.rackId : rackId;
            changed(member);
        }
        if (topicNames != null && !member.topicNames.equals(Set.copyOf(topicNames))) {
            member.topicNames = Set.copyOf(topicNames);
            subscriptionChanged(member);
        }
    }

    void subscriptionChanged(ModernMember member) {
        membersChanged = true;
        changed(member);
    }

    void changed(ModernMember member) {
        markUnsaved(MEMBER_PREFIX + member.id);
    }

    void markUnsaved(String key) {
        unsavedKeys.add(key);
    }

    void advance(ModernMember member) {
        if (member.epoch != epoch) {
            member.previousEpoch = member.epoch;
            member.epoch = epoch;
            changed(member);
        }
    }

    /** Begins a new epoch if the members or their topics have changed. */
    void refresh() {
        if (membersChanged) {
            collectSubscriptions();
        }
        Map<String, TopicShape> found = new LinkedHashMap<>();
        subscribedNames.stream()
                .map(context::topic)
                .filter(Objects::nonNull)
                .forEach(topic -> found.put(topic.name(), topic));
        if (membersChanged || !found.equals(topics)) {
            membersChanged = false;
            topics = found;
            epoch++;
            markUnsaved(type());
            assign();
        }
    }

    private void collectSubscriptions() {
        subscribedNames = members.values().stream()
                .flatMap(ModernMember::subscription)
                .collect(Collectors.toCollection(TreeSet::new));
    }

    @Override
    boolean needsTicks() {
        return !members.isEmpty() || !unsavedKeys.isEmpty() || !stored.isComplete();
    }

    @Override
    void tick() {
        long nowMillis = context.steadyMillis();
        members.values().stream()
                .filter(member ->
                        nowMillis - member.heardMillis > sessionMillis(member) || nowMillis > member.deadlineMillis)
                .toList()
                .forEach(this::remove);
        if (membersChanged) {
            refresh();
        }
    }

    /** The changes since the last call. They must be stored together. */
    List<StateChange> takeRecords() {
        List<StateChange> records = unsavedKeys.stream()
                .map(key -> new StateChange(Groups.PREFIX + id, key, valueOf(key)))
                .toList();
        unsavedKeys.clear();
        return records;
    }

    private byte @Nullable [] valueOf(String key) {
        if (key.equals(type())) {
            return Stored.encode(out -> {
                out.writeByte(LAYOUT).writeLong(context.nowMillis()).writeInt(epoch);
                Stored.writeAll(
                        out,
                        topics.values(),
                        topic -> Stored.write(out.writeLong(topic.logId()).writeInt(topic.partitions()), topic.name()));
            });
        }
        ModernMember member = key.startsWith(MEMBER_PREFIX) ? members.get(key.substring(MEMBER_PREFIX.length())) : null;
        return member == null ? null : member.encode();
    }

    /** The records that remove all that it has stored, for when a classic group takes its place. */
    Stream<StateChange> tombstones() {
        markUnsaved(type());
        members.values().forEach(this::changed);
        return unsavedKeys.stream().map(key -> StateChange.remove(Groups.PREFIX + id, key));
    }

    void restore(Map<String, byte[]> values) {
        ByteBuf in = Unpooled.wrappedBuffer(requireNonNull(values.get(type()))).skipBytes(1);
        usedAt(in.readLong());
        epoch = in.readInt();
        topics = new LinkedHashMap<>();
        for (int left = in.readInt(); left > 0; left--) {
            long logId = in.readLong();
            int partitions = in.readInt();
            String name = Stored.text(in);
            topics.put(name, new TopicShape(name, logId, partitions));
        }
        Stored.each(values, MEMBER_PREFIX, (memberId, value) -> add(ModernMember.decode(value)));
        collectSubscriptions();
        membersChanged = false;
        unsavedKeys.clear();
    }
}
