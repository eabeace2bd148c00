package io.crossdock.stream.request;

import io.crossdock.api.Futures;
import io.crossdock.api.Setting;
import io.crossdock.api.Settings;
import io.crossdock.api.admin.AdminSession;
import io.crossdock.api.admin.PasswordHash;
import io.crossdock.api.admin.UserSettings;
import io.crossdock.api.admin.UserSpec;
import io.crossdock.api.admin.Users;
import io.crossdock.stream.codec.Failures;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.message.AlterClientQuotasRequestData;
import org.apache.kafka.common.message.AlterClientQuotasResponseData;
import org.apache.kafka.common.message.AlterUserScramCredentialsRequestData;
import org.apache.kafka.common.message.AlterUserScramCredentialsRequestData.ScramCredentialDeletion;
import org.apache.kafka.common.message.AlterUserScramCredentialsRequestData.ScramCredentialUpsertion;
import org.apache.kafka.common.message.AlterUserScramCredentialsResponseData;
import org.apache.kafka.common.message.AlterUserScramCredentialsResponseData.AlterUserScramCredentialsResult;
import org.apache.kafka.common.message.DescribeClientQuotasRequestData;
import org.apache.kafka.common.message.DescribeClientQuotasResponseData;
import org.apache.kafka.common.message.DescribeUserScramCredentialsRequestData;
import org.apache.kafka.common.message.DescribeUserScramCredentialsResponseData;
import org.apache.kafka.common.message.DescribeUserScramCredentialsResponseData.CredentialInfo;
import org.apache.kafka.common.message.DescribeUserScramCredentialsResponseData.DescribeUserScramCredentialsResult;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.quota.ClientQuotaEntity;
import org.apache.kafka.common.requests.DescribeClientQuotasRequest;
import org.jspecify.annotations.Nullable;

/** SCRAM credentials and client quotas, which are a user's password and two of its limits. */
final class UserRequests {
    /** The bits of each hash function, by the protocol's number for its mechanism. */
    private static final Map<Byte, Integer> BITS = Map.of((byte) 1, 256, (byte) 2, 512);

    private static final Map<String, Setting<Long>> QUOTAS = new TreeMap<>(Map.of(
            "producer_byte_rate",
            UserSettings.KAFKA_PRODUCE_RATE,
            "consumer_byte_rate",
            UserSettings.KAFKA_FETCH_RATE));

    private static final int MAX_SALT_BYTES = 256;
    private static final double MAX_RATE = 1e17;

    private UserRequests() {}

    static Future<DescribeUserScramCredentialsResponseData> describeCredentials(
            Call call, DescribeUserScramCredentialsRequestData request) {
        Users users = Authorization.users(call.session(), false);
        boolean all = request.users() == null || request.users().isEmpty();
        Stream<String> names = all
                ? users.list().stream().map(user -> user.spec().name())
                : request.users().stream().map(user -> user.name());
        var response = new DescribeUserScramCredentialsResponseData();
        names.distinct().forEach(name -> {
            var result = new DescribeUserScramCredentialsResult().setUser(name);
            users.iterations(name)
                    .forEach((bits, iterations) -> result.credentialInfos()
                            .add(new CredentialInfo()
                                    .setMechanism((byte) (bits / 256))
                                    .setIterations(iterations)));
            if (!result.credentialInfos().isEmpty()) {
                response.results().add(result);
            } else if (!all) {
                response.results()
                        .add(result.setErrorCode(Errors.RESOURCE_NOT_FOUND.code())
                                .setErrorMessage("the user has no SCRAM credential"));
            }
        });
        return Future.succeededFuture(response);
    }

    static Future<AlterUserScramCredentialsResponseData> alterCredentials(
            Call call, AlterUserScramCredentialsRequestData request) {
        Users users = Authorization.users(call.session(), true);
        var added = request.upsertions().stream().collect(Collectors.groupingBy(ScramCredentialUpsertion::name));
        var removed = request.deletions().stream().collect(Collectors.groupingBy(ScramCredentialDeletion::name));
        var response = new AlterUserScramCredentialsResponseData();
        return Futures.forEach(
                        Stream.concat(added.keySet().stream(), removed.keySet().stream())
                                .distinct(),
                        name -> {
                            var result = new AlterUserScramCredentialsResult().setUser(name);
                            response.results().add(result);
                            return Failures.part(
                                    () -> Authorization.onCluster(alterCredentials(
                                            users,
                                            name,
                                            added.getOrDefault(name, List.of()),
                                            removed.getOrDefault(name, List.of()))),
                                    (code, detail) -> result.setErrorCode(code).setErrorMessage(detail));
                        })
                .map(response);
    }

    private static Future<Void> alterCredentials(
            Users users, String name, List<ScramCredentialUpsertion> added, List<ScramCredentialDeletion> removed) {
        Set<Integer> removedBits =
                removed.stream().map(deletion -> bits(deletion.mechanism())).collect(Collectors.toSet());
        if (!users.iterations(name).keySet().containsAll(removedBits)) {
            throw Errors.RESOURCE_NOT_FOUND.exception("the user has no such credential");
        }
        checkChangeable(users.find(name));
        return users.changeVerifiers(
                name, added.stream().map(UserRequests::verifier).toList(), removedBits);
    }

    private static PasswordHash.Verifier verifier(ScramCredentialUpsertion given) {
        int bits = bits(given.mechanism());
        if (given.iterations() < PasswordHash.MIN_ITERATIONS
                || given.iterations() > PasswordHash.MAX_ITERATIONS
                || given.salt().length == 0
                || given.salt().length > MAX_SALT_BYTES
                || given.saltedPassword().length != bits / Byte.SIZE) {
            throw Errors.UNACCEPTABLE_CREDENTIAL.exception("a credential needs a salt, a salted password, and "
                    + PasswordHash.MIN_ITERATIONS + " to " + PasswordHash.MAX_ITERATIONS + " iterations");
        }
        return PasswordHash.Verifier.ofSalted(bits, given.iterations(), given.salt(), given.saltedPassword());
    }

    private static int bits(byte mechanism) {
        return Optional.ofNullable(BITS.get(mechanism)).orElseThrow(Errors.UNSUPPORTED_SASL_MECHANISM::exception);
    }

    /** The next start would undo the change. */
    private static void checkChangeable(Users.@Nullable Status user) {
        if (user != null && user.spec().source() != UserSpec.Source.API) {
            throw Errors.INVALID_REQUEST.exception("the user comes from the broker's configuration; change it there");
        }
    }

    static Future<DescribeClientQuotasResponseData> describeQuotas(Call call, DescribeClientQuotasRequestData request) {
        var response = new DescribeClientQuotasResponseData().setEntries(new ArrayList<>());
        for (Users.Status user : Authorization.users(call.session(), false).list()) {
            String name = user.spec().name();
            boolean matches = (!request.strict() || !request.components().isEmpty())
                    && request.components().stream()
                            .allMatch(part -> part.entityType().equals(ClientQuotaEntity.USER)
                                    && (part.matchType() == DescribeClientQuotasRequest.MATCH_TYPE_SPECIFIED
                                            || (part.matchType() == DescribeClientQuotasRequest.MATCH_TYPE_EXACT
                                                    && name.equals(part.match()))));
            var entry = new DescribeClientQuotasResponseData.EntryData()
                    .setEntity(List.of(new DescribeClientQuotasResponseData.EntityData()
                            .setEntityType(ClientQuotaEntity.USER)
                            .setEntityName(name)));
            QUOTAS.forEach((key, setting) -> {
                long rate = user.spec().limits().get(setting);
                if (rate > 0) {
                    entry.values()
                            .add(new DescribeClientQuotasResponseData.ValueData()
                                    .setKey(key)
                                    .setValue((double) rate));
                }
            });
            if (matches && !entry.values().isEmpty()) {
                response.entries().add(entry);
            }
        }
        return Future.succeededFuture(response);
    }

    static Future<AlterClientQuotasResponseData> alterQuotas(Call call, AlterClientQuotasRequestData request) {
        AlterClientQuotasResponseData response = new AlterClientQuotasResponseData();
        return Authorization.changeUsers(
                        call.session(),
                        () -> Futures.inTurn(request.entries().iterator(), entry -> {
                            var result = new AlterClientQuotasResponseData.EntryData().setErrorMessage(null);
                            entry.entity()
                                    .forEach(part -> result.entity()
                                            .add(new AlterClientQuotasResponseData.EntityData()
                                                    .setEntityType(part.entityType())
                                                    .setEntityName(part.entityName())));
                            response.entries().add(result);
                            return Failures.part(
                                    () -> Authorization.onCluster(alterQuotas(
                                            AdminSession.of(call.session()).users(), entry, request.validateOnly())),
                                    (code, detail) -> result.setErrorCode(code).setErrorMessage(detail));
                        }))
                .map(response);
    }

    private static Future<Boolean> alterQuotas(
            Users users, AlterClientQuotasRequestData.EntryData entry, boolean validateOnly) {
        var entity = entry.entity();
        boolean ofUser = entity.size() == 1
                && entity.get(0).entityType().equals(ClientQuotaEntity.USER)
                && entity.get(0).entityName() != null;
        Users.Status user = ofUser ? users.find(entity.get(0).entityName()) : null;
        if (user == null) {
            throw Errors.INVALID_REQUEST.exception(
                    "a quota here is for one stored user, and not for a client id, an address or a default");
        }
        checkChangeable(user);
        Map<String, String> limits = new HashMap<>(user.spec().limits().values());
        for (var change : entry.ops()) {
            Setting<Long> setting = QUOTAS.get(change.key());
            if (setting == null || !(change.remove() || (change.value() >= 1 && change.value() <= MAX_RATE))) {
                throw Errors.INVALID_REQUEST.exception(
                        "the quotas here are " + QUOTAS.keySet() + ", each from 1 to 1e17");
            }
            limits.compute(setting.key(), (key, old) -> change.remove() ? null : Long.toString((long) change.value()));
        }
        return validateOnly
                ? Future.succeededFuture(false)
                : users.define(user.spec().withLimits(new Settings(limits)), null);
    }
}
