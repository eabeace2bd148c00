package io.crossdock.stream.request;

import io.crossdock.api.Grant;
import io.crossdock.api.admin.AdminSession;
import io.crossdock.stream.codec.Failures;
import io.crossdock.stream.group.ClassicProtocol;
import io.crossdock.stream.group.Group;
import io.crossdock.stream.group.Groups;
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
    private static final short FIRST_VERSION_WITHOUT_DEAD = 6;

    private GroupRequests() {}

    static Future<JoinGroupResponseData> join(Call call, JoinGroupRequestData request) {
        Group.Caller caller = call.caller();
        return call.withGroup(request.groupId(), groups -> groups.join(request, call.version(), caller));
    }

    private static <T> Future<T> inGroup(Call call, String id, Function<ClassicProtocol, Future<T>> request) {
        return call.withGroup(id, groups -> groups.classic(id, Errors.UNKNOWN_MEMBER_ID, request));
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
                passes(request.statesFilter(), group.stateName()) && passes(request.typesFilter(), group.type());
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
                .setGroupState(group.stateName())
                .setGroupType(group.type());
    }

    static boolean passes(List<String> filter, String value) {
        return filter.isEmpty() || filter.stream().anyMatch(value::equalsIgnoreCase);
    }

    static Future<DescribeGroupsResponseData> describe(Call call, DescribeGroupsRequestData request) {
        return call.describeGroups(
                        request.groups(),
                        (groups, id) -> described(groups, id, call.version()).setGroupId(id),
                        (id, failure) -> new DescribedGroup().setGroupId(id).setErrorCode(Failures.code(failure)))
                .map(new DescribeGroupsResponseData()::setGroups);
    }

    private static DescribedGroup described(Groups groups, String id, short version) {
        DescribedGroup dead = new DescribedGroup().setGroupState("Dead");
        if (version >= FIRST_VERSION_WITHOUT_DEAD) {
            dead.setErrorCode(Errors.GROUP_ID_NOT_FOUND.code()).setErrorMessage("Group " + id + " not found.");
        }
        return groups.find(id)
                .flatMap(Groups::classicSide)
                .map(ClassicProtocol::describe)
                .orElse(dead);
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
                            .audited(
                                    "group-deleted",
                                    id,
                                    ShareGroupRequests.deleteQueues(call, id)
                                            .compose(done -> call.withGroup(id, groups -> groups.delete(id)))),
                    (code, detail) -> result.setErrorCode(code)));
        }
        return Future.join(parts).map(response);
    }
}
