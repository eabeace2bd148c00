package io.crossdock.stream.request;

import io.crossdock.api.Grant;
import io.crossdock.api.admin.AdminSession;
import io.crossdock.stream.codec.Failures;
import io.crossdock.stream.group.Group;
import io.crossdock.stream.group.Member;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import org.apache.kafka.common.message.DeleteGroupsRequestData;
import org.apache.kafka.common.message.DeleteGroupsResponseData;
import org.apache.kafka.common.message.DeleteGroupsResponseData.DeletableGroupResult;
import org.apache.kafka.common.message.DescribeGroupsRequestData;
import org.apache.kafka.common.message.DescribeGroupsResponseData;
import org.apache.kafka.common.message.DescribeGroupsResponseData.DescribedGroup;
import org.apache.kafka.common.message.DescribeGroupsResponseData.DescribedGroupMember;
import org.apache.kafka.common.message.HeartbeatRequestData;
import org.apache.kafka.common.message.HeartbeatResponseData;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.LeaveGroupRequestData;
import org.apache.kafka.common.message.LeaveGroupResponseData;
import org.apache.kafka.common.message.LeaveGroupResponseData.MemberResponse;
import org.apache.kafka.common.message.ListGroupsRequestData;
import org.apache.kafka.common.message.ListGroupsResponseData;
import org.apache.kafka.common.message.ListGroupsResponseData.ListedGroup;
import org.apache.kafka.common.message.SyncGroupRequestData;
import org.apache.kafka.common.message.SyncGroupResponseData;
import org.apache.kafka.common.protocol.Errors;

/** The requests of a group's members, and of those who administer groups. */
final class GroupRequests {
    private static final String CLASSIC = "classic";

    private GroupRequests() {}

    static Future<JoinGroupResponseData> join(Call call, JoinGroupRequestData request) {
        String remote = call.session().client().remoteAddress();
        String host = "/" + remote.substring(0, Math.max(0, remote.lastIndexOf(':')));
        return call.withGroup(request.groupId(), groups -> groups.join(request, call.version(), call.clientId(), host));
    }

    private static <T> Future<T> inGroup(Call call, String id, Function<Group, Future<T>> request) {
        return call.withGroup(id, groups -> request.apply(groups.require(id, Errors.UNKNOWN_MEMBER_ID)));
    }

    static Future<SyncGroupResponseData> sync(Call call, SyncGroupRequestData request) {
        return inGroup(call, request.groupId(), group -> group.sync(request));
    }

    static Future<HeartbeatResponseData> heartbeat(Call call, HeartbeatRequestData request) {
        return inGroup(
                call,
                request.groupId(),
                group -> Future.succeededFuture(new HeartbeatResponseData()
                        .setErrorCode(group.heartbeat(request).code())));
    }

    static Future<LeaveGroupResponseData> leave(Call call, LeaveGroupRequestData request) {
        return inGroup(call, request.groupId(), group -> {
            LeaveGroupResponseData response = new LeaveGroupResponseData();
            if (call.version() < 3) {
                group.leave(request.memberId(), null);
            }
            for (var member : request.members()) {
                var answer = new MemberResponse()
                        .setMemberId(member.memberId())
                        .setGroupInstanceId(member.groupInstanceId());
                answer.setErrorCode(Failures.codeOf(() -> group.leave(member.memberId(), member.groupInstanceId())));
                response.members().add(answer);
            }
            return Future.succeededFuture(response);
        });
    }

    static Future<ListGroupsResponseData> list(Call call, ListGroupsRequestData request) {
        Predicate<Group> wanted = group ->
                passes(request.statesFilter(), group.state().kafkaName) && passes(request.typesFilter(), CLASSIC);
        return call.list(at -> at.groups.all().stream()
                        .filter(wanted)
                        .map(GroupRequests::listed)
                        .toList())
                .map(all -> Authorization.visible(call.session(), Grant.Kind.GROUP, all, ListedGroup::groupId))
                .map(new ListGroupsResponseData()::setGroups);
    }

    private static ListedGroup listed(Group group) {
        return new ListedGroup()
                .setGroupId(group.id)
                .setProtocolType(group.protocolType())
                .setGroupState(group.state().kafkaName)
                .setGroupType(CLASSIC);
    }

    static boolean passes(List<String> filter, String value) {
        return filter.isEmpty() || filter.stream().anyMatch(value::equalsIgnoreCase);
    }

    static Future<DescribeGroupsResponseData> describe(Call call, DescribeGroupsRequestData request) {
        List<Future<DescribedGroup>> all = request.groups().stream()
                .distinct()
                .map(id -> call.withGroup(
                                id,
                                groups -> Future.succeededFuture(groups.find(id)
                                        .map(GroupRequests::described)
                                        .orElseGet(() -> new DescribedGroup().setGroupState("Dead"))))
                        .otherwise(failure -> new DescribedGroup().setErrorCode(Failures.code(failure)))
                        .map(described -> described.setGroupId(id)))
                .toList();
        return Future.all(all).map(done -> new DescribeGroupsResponseData().setGroups(done.list()));
    }

    private static DescribedGroup described(Group group) {
        boolean stable = group.state() == Group.State.STABLE;
        var described = new DescribedGroup()
                .setGroupState(group.state().kafkaName)
                .setProtocolType(group.protocolType())
                .setProtocolData(stable ? group.protocol() : "");
        for (Member member : group.members()) {
            var entry = new DescribedGroupMember()
                    .setMemberId(member.id)
                    .setGroupInstanceId(member.instanceId)
                    .setClientId(member.clientId)
                    .setClientHost(member.host);
            if (stable) {
                entry.setMemberMetadata(member.metadata(group.protocol())).setMemberAssignment(member.assignment);
            }
            described.members().add(entry);
        }
        return described;
    }

    static Future<DeleteGroupsResponseData> delete(Call call, DeleteGroupsRequestData request) {
        DeleteGroupsResponseData response = new DeleteGroupsResponseData();
        List<Future<?>> parts = new ArrayList<>();
        for (String id : request.groupsNames()) {
            var result = new DeletableGroupResult().setGroupId(id);
            response.results().add(result);
            parts.add(Failures.part(
                    () -> AdminSession.of(call.session())
                            .users()
                            .audited("group-deleted", id, call.withGroup(id, groups -> groups.delete(id))),
                    (code, detail) -> result.setErrorCode(code)));
        }
        return Future.join(parts).map(response);
    }
}
