package io.crossdock.stream.group;

import io.crossdock.stream.assignment.PartitionKey;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.kafka.common.message.ShareGroupHeartbeatRequestData;
import org.apache.kafka.common.protocol.Errors;

/**
 * The members of a share group (KIP-932). Each is assigned every partition of its topics, since the group's queue shares
 * the records out. So no partition changes hands, and a member enters each epoch at its next heartbeat.
 */
public final class ShareGroup extends ModernGroup {
    /** The name of Kafka's only assignor for share groups, which tools expect. */
    public static final String ASSIGNOR = "simple";

    static final String TYPE = "share";

    ShareGroup(String id, Context context) {
        super(id, context);
    }

    @Override
    public String type() {
        return TYPE;
    }

    @Override
    public String stateName() {
        return members.isEmpty() ? "Empty" : "Stable";
    }

    Beat heartbeat(ShareGroupHeartbeatRequestData request, Caller caller) {
        checkId("member id", request.memberId());
        checkId("rack id", request.rackId());
        List<String> names = request.subscribedTopicNames();
        int given = request.memberEpoch();
        if (given < LEAVING || (given == JOINING && (names == null || names.isEmpty()))) {
            throw Errors.INVALID_REQUEST.exception(
                    "a member joins with the epoch 0 and some topics, and leaves with -1");
        }
        ModernMember member = given == JOINING && !members.containsKey(request.memberId())
                ? add(new ModernMember(request.memberId(), null))
                : member(request.memberId());
        if (given == LEAVING) {
            remove(member);
            refresh();
            return Beat.left(member.id, LEAVING);
        } else if (given > member.epoch) {
            throw Errors.FENCED_MEMBER_EPOCH.exception();
        }
        heard(member, caller, request.rackId(), names);
        refresh();
        advance(member);
        boolean tell = given != member.epoch || names != null;
        return new Beat(
                member.id,
                member.epoch,
                context.config(id).shareHeartbeatMillis(),
                tell ? assignment(member) : null,
                "");
    }

    public Set<PartitionKey> assignment(ModernMember member) {
        return topicsOf(member).stream().flatMap(topic -> topic.keys().stream()).collect(Collectors.toSet());
    }

    @Override
    long sessionMillis(ModernMember member) {
        return context.config(id).shareSessionMillis();
    }

    @Override
    void checkCommit(Committer committer, List<CommittedOffset> offsets) {
        throw Errors.GROUP_ID_NOT_FOUND.exception("a share group has no offsets to commit");
    }
}
