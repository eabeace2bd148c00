/** The object store in S3, or in any service that speaks its protocol. */
@NullMarked
package io.crossdock.s3;

import org.jspecify.annotations.NullMarked;
