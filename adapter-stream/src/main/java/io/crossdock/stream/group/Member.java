package io.crossdock.stream.group;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.stream.codec.Stored;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.vertx.core.Promise;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import org.apache.kafka.common.message.DescribeGroupsResponseData.DescribedGroupMember;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.SyncGroupResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** One member of a classic group. Its metadata and its assignment are opaque bytes, which the broker passes on. */
public final class Member {
    public String id;
    public final @Nullable String instanceId;
    public String clientId = "";
    public String host = "";
    int sessionMillis;
    int rebalanceMillis;

    /** Its metadata for each protocol, in its order of preference. */
    public Map<String, ByteBuffer> protocols = new LinkedHashMap<>();

    public byte[] assignment = {};
    long heardMillis;

    @Nullable
    Promise<JoinGroupResponseData> joining;

    @Nullable
    Promise<SyncGroupResponseData> syncing;

    public Member(String id, @Nullable String instanceId) {
        this.id = id;
        this.instanceId = instanceId;
    }

    static String newId(@Nullable String instanceId, Group.Caller caller) {
        String name = instanceId != null ? instanceId : caller.clientId();
        return name.substring(0, Math.min(name.length(), 200)) + "-" + UUID.randomUUID();
    }

    /** Shows its metadata and its assignment only if a protocol has been chosen. */
    DescribedGroupMember describe(@Nullable String protocol) {
        var entry = new DescribedGroupMember()
                .setMemberId(id)
                .setGroupInstanceId(instanceId)
                .setClientId(clientId)
                .setClientHost(host);
        return protocol == null
                ? entry
                : entry.setMemberMetadata(metadata(protocol)).setMemberAssignment(assignment);
    }

    /** Returns whether its protocols changed. */
    boolean update(JoinGroupRequestData request, Group.Caller caller) {
        clientId = caller.clientId();
        host = caller.host();
        sessionMillis = request.sessionTimeoutMs();
        rebalanceMillis = request.rebalanceTimeoutMs() < 0 ? sessionMillis : request.rebalanceTimeoutMs();
        Map<String, ByteBuffer> before = protocols;
        protocols = new LinkedHashMap<>();
        request.protocols().forEach(protocol -> protocols.put(protocol.name(), ByteBuffer.wrap(protocol.metadata())));
        return !List.copyOf(before.entrySet()).equals(List.copyOf(protocols.entrySet()));
    }

    public byte[] metadata(String protocol) {
        ByteBuffer metadata = protocols.get(protocol);
        return metadata == null ? new byte[0] : ByteBufUtil.getBytes(Unpooled.wrappedBuffer(metadata));
    }

    /** The subscribed topics, which follow the version in a consumer's metadata. Empty for any other format. */
    public Optional<Set<String>> topics() {
        try {
            ByteBuf in =
                    Unpooled.wrappedBuffer(protocols.values().iterator().next()).skipBytes(Short.BYTES);
            Set<String> topics = new HashSet<>();
            for (int left = in.readInt(); left > 0; left--) {
                topics.add(in.readSlice(in.readUnsignedShort()).toString(UTF_8));
            }
            return Optional.of(topics);
        } catch (IndexOutOfBoundsException otherFormat) {
            return Optional.empty();
        }
    }

    /** Whether its session has timed out. A member that waits for the broker's answer cannot send heartbeats. */
    boolean isSilent(long nowMillis) {
        return joining == null && syncing == null && nowMillis - heardMillis > sessionMillis;
    }

    void answerJoin(JoinGroupResponseData response, long nowMillis) {
        if (joining != null) {
            heardMillis = nowMillis;
            joining.complete(response);
            joining = null;
        }
    }

    void answerSync(SyncGroupResponseData response, long nowMillis) {
        if (syncing != null) {
            heardMillis = nowMillis;
            syncing.complete(response);
            syncing = null;
        }
    }

    /** Fails the member's pending JoinGroup or SyncGroup request. */
    void refuse(Errors error, long nowMillis) {
        answerJoin(new JoinGroupResponseData().setErrorCode(error.code()).setMemberId(id), nowMillis);
        answerSync(new SyncGroupResponseData().setErrorCode(error.code()), nowMillis);
    }

    public void write(ByteBuf out) {
        Stored.write(out, id);
        Stored.writeOptional(out, instanceId);
        Stored.write(out, clientId);
        Stored.write(out, host);
        Stored.write(out, assignment);
        out.writeInt(sessionMillis).writeInt(rebalanceMillis).writeInt(protocols.size());
        protocols.forEach((name, metadata) -> {
            Stored.write(out, name);
            Stored.write(out, metadata(name));
        });
    }

    public static Member read(ByteBuf in, long nowMillis) {
        Member member = new Member(Stored.text(in), Stored.optionalText(in));
        member.clientId = Stored.text(in);
        member.host = Stored.text(in);
        member.assignment = Stored.bytes(in);
        member.sessionMillis = in.readInt();
        member.rebalanceMillis = in.readInt();
        for (int left = in.readInt(); left > 0; left--) {
            member.protocols.put(Stored.text(in), ByteBuffer.wrap(Stored.bytes(in)));
        }
        member.heardMillis = nowMillis;
        return member;
    }

    /** Whether every member supports the protocol, which for consumers names an assignor. */
    static boolean allSupport(Collection<Member> members, String protocol) {
        return members.stream().allMatch(member -> member.protocols.containsKey(protocol));
    }

    /** Each member votes for its favourite among the protocols that all support. */
    static String electProtocol(Collection<Member> members) {
        Set<String> common = new HashSet<>(members.iterator().next().protocols.keySet());
        members.forEach(member -> common.retainAll(member.protocols.keySet()));
        Map<String, Integer> votes = new LinkedHashMap<>();
        for (Member member : members) {
            member.protocols.keySet().stream()
                    .filter(common::contains)
                    .findFirst()
                    .ifPresent(name -> votes.merge(name, 1, Integer::sum));
        }
        return Collections.max(votes.entrySet(), Map.Entry.comparingByValue()).getKey();
    }
}
