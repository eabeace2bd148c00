package io.crossdock.stream.request;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Futures;
import io.crossdock.api.Text;
import io.crossdock.api.admin.RoleSpec;
import io.crossdock.api.admin.Users;
import io.crossdock.stream.acl.UserAcls;
import io.crossdock.stream.codec.Failures;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.common.acl.AccessControlEntryFilter;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclBindingFilter;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.message.CreateAclsRequestData;
import org.apache.kafka.common.message.CreateAclsResponseData;
import org.apache.kafka.common.message.CreateAclsResponseData.AclCreationResult;
import org.apache.kafka.common.message.DeleteAclsRequestData;
import org.apache.kafka.common.message.DeleteAclsResponseData;
import org.apache.kafka.common.message.DeleteAclsResponseData.DeleteAclsFilterResult;
import org.apache.kafka.common.message.DescribeAclsRequestData;
import org.apache.kafka.common.message.DescribeAclsResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.ApiError;
import org.apache.kafka.common.requests.CreateAclsRequest;
import org.apache.kafka.common.requests.DeleteAclsRequest;
import org.apache.kafka.common.requests.DeleteAclsResponse;
import org.apache.kafka.common.requests.DescribeAclsResponse;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePatternFilter;
import org.apache.kafka.common.resource.ResourceType;

/** DescribeAcls, CreateAcls and DeleteAcls. Describing needs the role monitor, and changing the role admin. */
final class AclRequests {
    private AclRequests() {}

    /** By principal. */
    private static Map<String, UserAcls> load(Call call, boolean toChange) {
        Users users = Authorization.users(call.session(), toChange);
        if (!users.loginsRequired()) {
            throw Errors.SECURITY_DISABLED.exception(
                    "logins are off, so every client may do anything; define a user first");
        }
        Map<String, RoleSpec> roles = users.roles().stream().collect(Collectors.toMap(RoleSpec::name, role -> role));
        boolean createsOnUse =
                Boolean.parseBoolean(call.server().host().settings().values().getOrDefault("autoCreate", "true"));
        return users.list().stream()
                .map(user -> new UserAcls(call.session(), user.spec(), roles, createsOnUse))
                .collect(Collectors.toMap(UserAcls::principal, acls -> acls, (one, same) -> one, TreeMap::new));
    }

    static Future<DescribeAclsResponseData> describe(Call call, DescribeAclsRequestData request) {
        AclBindingFilter filter = new AclBindingFilter(
                new ResourcePatternFilter(
                        ResourceType.fromCode(request.resourceTypeFilter()),
                        request.resourceNameFilter(),
                        PatternType.fromCode(request.patternTypeFilter())),
                new AccessControlEntryFilter(
                        request.principalFilter(),
                        request.hostFilter(),
                        AclOperation.fromCode(request.operation()),
                        AclPermissionType.fromCode(request.permissionType())));
        List<AclBinding> found = load(call, false).values().stream()
                .flatMap(acls -> acls.bindings().stream())
                .filter(filter::matches)
                .toList();
        return Future.succeededFuture(
                new DescribeAclsResponseData().setResources(DescribeAclsResponse.aclsResources(found)));
    }

    static Future<CreateAclsResponseData> create(Call call, CreateAclsRequestData request) {
        List<AclBinding> asked =
                request.creations().stream().map(CreateAclsRequest::aclBinding).toList();
        return Authorization.changeUsers(call.session(), () -> {
            Map<String, UserAcls> all = load(call, true);
            Map<String, Future<Void>> saved = new HashMap<>();
            asked.stream()
                    .collect(Collectors.groupingBy(binding -> binding.entry().principal()))
                    .forEach((principal, bindings) -> {
                        UserAcls acls = all.get(principal);
                        if (acls != null) {
                            acls.add(bindings);
                            saved.put(principal, Futures.attempt(acls::save));
                        }
                    });
            CreateAclsResponseData response = new CreateAclsResponseData();
            return Futures.forEach(asked.stream(), binding -> {
                        AclCreationResult result = new AclCreationResult().setErrorMessage(null);
                        response.results().add(result);
                        String principal = binding.entry().principal();
                        return Failures.part(
                                () -> Authorization.onCluster(saved.getOrDefault(
                                                principal,
                                                Future.failedFuture(
                                                        Errors.INVALID_REQUEST.exception(Text.quote(principal)
                                                                + " is no stored user; define the user first"))))
                                        .map(done -> {
                                            requireNonNull(all.get(principal)).checkHas(binding);
                                            return result;
                                        }),
                                (code, detail) -> result.setErrorCode(code).setErrorMessage(detail));
                    })
                    .map(response);
        });
    }

    static Future<DeleteAclsResponseData> delete(Call call, DeleteAclsRequestData request) {
        List<AclBindingFilter> filters =
                new DeleteAclsRequest.Builder(request).build(call.version()).filters();
        return Authorization.changeUsers(call.session(), () -> {
            List<DeleteAclsFilterResult> results = filters.stream()
                    .map(filter -> new DeleteAclsFilterResult().setErrorMessage(null))
                    .toList();
            return Futures.forEach(load(call, true).values().stream(), acls -> delete(acls, filters, results))
                    .map(new DeleteAclsResponseData().setFilterResults(results));
        });
    }

    private static Future<?> delete(
            UserAcls acls, List<AclBindingFilter> filters, List<DeleteAclsFilterResult> results) {
        List<AclBinding> matched = acls.bindings().stream()
                .filter(binding -> filters.stream().anyMatch(filter -> filter.matches(binding)))
                .toList();
        acls.remove(matched);
        Future<Void> saved = Authorization.onCluster(Futures.attempt(acls::save));
        return Futures.forEach(matched.stream(), binding -> {
            var match = DeleteAclsResponse.matchingAcl(binding, ApiError.NONE);
            IntStream.range(0, filters.size())
                    .filter(i -> filters.get(i).matches(binding))
                    .forEach(i -> results.get(i).matchingAcls().add(match));
            return Failures.part(
                    () -> saved.map(done -> {
                        acls.checkGone(binding);
                        return match;
                    }),
                    (code, detail) -> match.setErrorCode(code).setErrorMessage(detail));
        });
    }
}
