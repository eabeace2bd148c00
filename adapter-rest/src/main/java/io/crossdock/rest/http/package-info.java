/** What every route shares: login, request bodies, responses and problem documents. */
@NullMarked
package io.crossdock.rest.http;

import org.jspecify.annotations.NullMarked;
