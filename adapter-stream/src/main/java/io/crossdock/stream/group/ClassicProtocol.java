package io.crossdock.stream.group;

import io.vertx.core.Future;
import org.apache.kafka.common.message.DescribeGroupsResponseData.DescribedGroup;
import org.apache.kafka.common.message.HeartbeatRequestData;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.SyncGroupRequestData;
import org.apache.kafka.common.message.SyncGroupResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** The requests of classic members, which a classic group and a consumer group both take. */
public interface ClassicProtocol {
    Future<JoinGroupResponseData> join(JoinGroupRequestData request, short version, Group.Caller caller);

    Future<SyncGroupResponseData> sync(SyncGroupRequestData request);

    Errors heartbeat(HeartbeatRequestData request);

    /** An admin client names a static member by its instance id alone. */
    void leave(String memberId, @Nullable String instanceId);

    DescribedGroup describe();
}
