package io.crossdock.stream.request;

import io.crossdock.api.Futures;
import io.crossdock.api.Grant;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.Text;
import io.crossdock.api.admin.AdminSession;
import io.crossdock.api.admin.Users;
import io.crossdock.stream.acl.UserAcls;
import io.vertx.core.Future;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.kafka.common.message.AddOffsetsToTxnRequestData;
import org.apache.kafka.common.message.AddPartitionsToTxnRequestData;
import org.apache.kafka.common.message.AlterShareGroupOffsetsRequestData;
import org.apache.kafka.common.message.ConsumerGroupDescribeRequestData;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData;
import org.apache.kafka.common.message.DeleteGroupsRequestData;
import org.apache.kafka.common.message.DeleteShareGroupOffsetsRequestData;
import org.apache.kafka.common.message.DescribeGroupsRequestData;
import org.apache.kafka.common.message.DescribeShareGroupOffsetsRequestData;
import org.apache.kafka.common.message.DescribeTransactionsRequestData;
import org.apache.kafka.common.message.EndTxnRequestData;
import org.apache.kafka.common.message.HeartbeatRequestData;
import org.apache.kafka.common.message.InitProducerIdRequestData;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.LeaveGroupRequestData;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.message.OffsetDeleteRequestData;
import org.apache.kafka.common.message.OffsetFetchRequestData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ShareAcknowledgeRequestData;
import org.apache.kafka.common.message.ShareFetchRequestData;
import org.apache.kafka.common.message.ShareGroupDescribeRequestData;
import org.apache.kafka.common.message.ShareGroupHeartbeatRequestData;
import org.apache.kafka.common.message.SyncGroupRequestData;
import org.apache.kafka.common.message.TxnOffsetCommitRequestData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.Errors;

/** Checks the groups and transactional ids that a request names. Core checks the logs. */
final class Authorization {
    private Authorization() {}

    /** Throws the exception that Kafka's clients expect. */
    static void check(Session session, ApiKeys key, ApiMessage request) {
        boolean deletes = key == ApiKeys.DELETE_GROUPS
                || key == ApiKeys.OFFSET_DELETE
                || key == ApiKeys.DELETE_SHARE_GROUP_OFFSETS;
        groups(key, request).forEach(deletes ? id -> checkManagesGroup(session, id) : id -> checkGroup(session, id));
        Errors error = Errors.TRANSACTIONAL_ID_AUTHORIZATION_FAILED;
        transactions(key, request).forEach(id -> check(session, Grant.Kind.TRANSACTION, id, error));
    }

    /** Filters a listing to what the user may use, unless the user is a monitor. Call it on the session's loop. */
    static <T> List<T> visible(Session session, Grant.Kind kind, List<T> all, Function<T, String> name) {
        return Refusal.passes(AdminSession.of(session).users()::checkMonitor)
                ? all
                : all.stream()
                        .filter(each -> Refusal.passes(() -> session.checkUse(kind, name.apply(each))))
                        .toList();
    }

    /** For a request about the broker as a whole, whose refusal has an error of its own. */
    static <T> Future<T> onCluster(Future<T> request) {
        return request.recover(failure -> Future.failedFuture(
                failure instanceof Refusal refusal && refusal.reason() == Reason.FORBIDDEN
                        ? Errors.CLUSTER_AUTHORIZATION_FAILED.exception(refusal.detail())
                        : failure));
    }

    /** Throws Kafka's error unless the user may see users, or with {@code toChange} change them. */
    static Users users(Session session, boolean toChange) {
        Users users = AdminSession.of(session).users();
        if (!Refusal.passes(toChange ? users::checkAdmin : users::checkMonitor)) {
            throw Errors.CLUSTER_AUTHORIZATION_FAILED.exception(
                    "this needs the role " + (toChange ? "admin" : "admin or monitor"));
        }
        return users;
    }

    /** Each change reads a user or a role and writes it back, so they take turns across all nodes. */
    static <T> Future<T> changeUsers(Session session, Supplier<Future<T>> change) {
        users(session, true);
        return session.exclusively("kafka/users", () -> Futures.attempt(change));
    }

    static void checkGroup(Session session, String id) {
        check(session, Grant.Kind.GROUP, id, Errors.GROUP_AUTHORIZATION_FAILED);
    }

    /** For deleting a group or its offsets, and for its configs. A role's receive covers that, but an ACL's READ does not. */
    static void checkManagesGroup(Session session, String id) {
        checkGroup(session, id);
        if (UserAcls.onlyUses(session, Grant.Kind.GROUP, id)) {
            throw Errors.GROUP_AUTHORIZATION_FAILED.exception("this needs ALL on the group " + Text.quote(id));
        }
    }

    private static void check(Session session, Grant.Kind kind, String name, Errors error) {
        try {
            session.checkUse(kind, name);
        } catch (Refusal refusal) {
            throw error.exception(refusal.detail());
        }
    }

    private static Stream<String> groups(ApiKeys key, ApiMessage request) {
        return switch (key) {
            case JOIN_GROUP -> Stream.of(((JoinGroupRequestData) request).groupId());
            case SYNC_GROUP -> Stream.of(((SyncGroupRequestData) request).groupId());
            case HEARTBEAT -> Stream.of(((HeartbeatRequestData) request).groupId());
            case LEAVE_GROUP -> Stream.of(((LeaveGroupRequestData) request).groupId());
            case OFFSET_COMMIT -> Stream.of(((OffsetCommitRequestData) request).groupId());
            case OFFSET_DELETE -> Stream.of(((OffsetDeleteRequestData) request).groupId());
            case ADD_OFFSETS_TO_TXN -> Stream.of(((AddOffsetsToTxnRequestData) request).groupId());
            case TXN_OFFSET_COMMIT -> Stream.of(((TxnOffsetCommitRequestData) request).groupId());
            case CONSUMER_GROUP_HEARTBEAT -> Stream.of(((ConsumerGroupHeartbeatRequestData) request).groupId());
            case CONSUMER_GROUP_DESCRIBE -> ((ConsumerGroupDescribeRequestData) request).groupIds().stream();
            case SHARE_GROUP_HEARTBEAT -> Stream.of(((ShareGroupHeartbeatRequestData) request).groupId());
            case SHARE_GROUP_DESCRIBE -> ((ShareGroupDescribeRequestData) request).groupIds().stream();
            case SHARE_FETCH -> Stream.ofNullable(((ShareFetchRequestData) request).groupId());
            case SHARE_ACKNOWLEDGE -> Stream.ofNullable(((ShareAcknowledgeRequestData) request).groupId());
            case DESCRIBE_SHARE_GROUP_OFFSETS ->
                ((DescribeShareGroupOffsetsRequestData) request)
                        .groups().stream().map(group -> group.groupId());
            case ALTER_SHARE_GROUP_OFFSETS -> Stream.of(((AlterShareGroupOffsetsRequestData) request).groupId());
            case DELETE_SHARE_GROUP_OFFSETS -> Stream.of(((DeleteShareGroupOffsetsRequestData) request).groupId());
            case DESCRIBE_GROUPS -> ((DescribeGroupsRequestData) request).groups().stream();
            case DELETE_GROUPS -> ((DeleteGroupsRequestData) request).groupsNames().stream();
            case OFFSET_FETCH -> {
                OffsetFetchRequestData data = (OffsetFetchRequestData) request;
                yield data.groups().isEmpty()
                        ? Stream.of(data.groupId())
                        : data.groups().stream().map(group -> group.groupId());
            }
            default -> Stream.of();
        };
    }

    private static Stream<String> transactions(ApiKeys key, ApiMessage request) {
        return switch (key) {
            case INIT_PRODUCER_ID -> Stream.ofNullable(((InitProducerIdRequestData) request).transactionalId());
            case PRODUCE -> Stream.ofNullable(((ProduceRequestData) request).transactionalId());
            case ADD_OFFSETS_TO_TXN -> Stream.ofNullable(((AddOffsetsToTxnRequestData) request).transactionalId());
            case TXN_OFFSET_COMMIT -> Stream.ofNullable(((TxnOffsetCommitRequestData) request).transactionalId());
            case END_TXN -> Stream.ofNullable(((EndTxnRequestData) request).transactionalId());
            case ADD_PARTITIONS_TO_TXN ->
                Stream.of(((AddPartitionsToTxnRequestData) request).v3AndBelowTransactionalId());
            case DESCRIBE_TRANSACTIONS -> ((DescribeTransactionsRequestData) request).transactionalIds().stream();
            default -> Stream.of();
        };
    }
}
