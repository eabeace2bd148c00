package io.crossdock.stream.request;

import io.crossdock.api.Grant;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.admin.AdminSession;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.kafka.common.message.AddOffsetsToTxnRequestData;
import org.apache.kafka.common.message.AddPartitionsToTxnRequestData;
import org.apache.kafka.common.message.DeleteGroupsRequestData;
import org.apache.kafka.common.message.DescribeGroupsRequestData;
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
import org.apache.kafka.common.message.SyncGroupRequestData;
import org.apache.kafka.common.message.TxnOffsetCommitRequestData;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.Errors;

/** Checks the groups and transactional ids that a request names. Core checks the logs. */
final class Authorization {
    private Authorization() {}

    /** Throws the exception that Kafka's clients expect. */
    static void check(Session session, ApiMessage request) {
        groups(request).forEach(group -> check(session, Grant.Kind.GROUP, group, Errors.GROUP_AUTHORIZATION_FAILED));
        transactions(request)
                .forEach(
                        id -> check(session, Grant.Kind.TRANSACTION, id, Errors.TRANSACTIONAL_ID_AUTHORIZATION_FAILED));
    }

    /** Filters a listing to what the user may use, unless the user is a monitor. Call it on the session's loop. */
    static <T> List<T> visible(Session session, Grant.Kind kind, List<T> all, Function<T, String> name) {
        return passes(AdminSession.of(session).users()::checkMonitor)
                ? all
                : all.stream()
                        .filter(each -> passes(() -> session.checkUse(kind, name.apply(each))))
                        .toList();
    }

    private static boolean passes(Runnable check) {
        try {
            check.run();
            return true;
        } catch (Refusal refused) {
            return false;
        }
    }

    private static void check(Session session, Grant.Kind kind, String name, Errors error) {
        try {
            session.checkUse(kind, name);
        } catch (Refusal refusal) {
            throw error.exception(refusal.detail());
        }
    }

    private static Stream<String> groups(ApiMessage request) {
        if (request instanceof JoinGroupRequestData data) {
            return Stream.of(data.groupId());
        }
        if (request instanceof SyncGroupRequestData data) {
            return Stream.of(data.groupId());
        }
        if (request instanceof HeartbeatRequestData data) {
            return Stream.of(data.groupId());
        }
        if (request instanceof LeaveGroupRequestData data) {
            return Stream.of(data.groupId());
        }
        if (request instanceof OffsetCommitRequestData data) {
            return Stream.of(data.groupId());
        }
        if (request instanceof OffsetDeleteRequestData data) {
            return Stream.of(data.groupId());
        }
        if (request instanceof AddOffsetsToTxnRequestData data) {
            return Stream.of(data.groupId());
        }
        if (request instanceof TxnOffsetCommitRequestData data) {
            return Stream.of(data.groupId());
        }

        if (request instanceof OffsetFetchRequestData data) {
            return data.groups().isEmpty()
                    ? Stream.of(data.groupId())
                    : data.groups().stream().map(group -> group.groupId());
        }
        if (request instanceof DescribeGroupsRequestData data) {
            return data.groups().stream();
        }
        return request instanceof DeleteGroupsRequestData data ? data.groupsNames().stream() : Stream.of();
    }

    private static Stream<String> transactions(ApiMessage request) {
        if (request instanceof InitProducerIdRequestData data) {
            return Stream.ofNullable(data.transactionalId());
        }
        if (request instanceof ProduceRequestData data) {
            return Stream.ofNullable(data.transactionalId());
        }
        if (request instanceof AddOffsetsToTxnRequestData data) {
            return Stream.ofNullable(data.transactionalId());
        }
        if (request instanceof TxnOffsetCommitRequestData data) {
            return Stream.ofNullable(data.transactionalId());
        }
        if (request instanceof EndTxnRequestData data) {
            return Stream.ofNullable(data.transactionalId());
        }

        if (request instanceof AddPartitionsToTxnRequestData data) {
            return Stream.of(data.v3AndBelowTransactionalId());
        }
        return request instanceof DescribeTransactionsRequestData data ? data.transactionalIds().stream() : Stream.of();
    }
}
