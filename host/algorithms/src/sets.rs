//! The names by which `instance!` and generic code ask for an algorithm's kernels.

ruddle_device::kernel_set! {
    /// The kernel of [`map`](crate::map).
    pub Map<T, F> = [crate::kernels::MapKernel<T, F>];
    /// The kernel of [`map_in_place`](crate::map_in_place).
    pub MapInPlace<T, F> = [crate::kernels::MapInPlaceKernel<T, F>];
    /// The kernel of [`zip`](crate::zip).
    pub Zip<A, B, F> = [crate::kernels::ZipKernel<A, B, F>];
    /// The kernel of [`reduce`](crate::reduce) and [`fold`](crate::fold).
    #[diagnostic::on_unimplemented(note = "for `Sum`, `Min` or `Max` of a number, turn on that type's feature of `ruddle-algorithms` instead")]
    pub Reduce<T, O> = [crate::kernels::MapReduceKernel<T, crate::Identity, O>];
    /// The kernel of [`map_fold`](crate::map_fold).
    pub MapFold<T, F, O> = [crate::kernels::MapReduceKernel<T, F, O>];
    /// The kernel of [`argmin_by`](crate::argmin_by), and with [`Extreme`](crate::Extreme) of [`argmin`](crate::argmin) and
    /// [`argmax`](crate::argmax).
    #[diagnostic::on_unimplemented(note = "for `Extreme`, turn on that type's feature of `ruddle-algorithms` instead")]
    pub Argmin<T, C> = [crate::kernels::ArgminKernel<T, C>];
    /// The kernel of [`inclusive_scan`](crate::inclusive_scan) and [`exclusive_scan`](crate::exclusive_scan).
    #[diagnostic::on_unimplemented(note = "for `Sum`, `Min` or `Max` of a number, turn on that type's feature of `ruddle-algorithms` instead")]
    pub Scan<T, O> = [crate::kernels::ScanKernel<T, O>];
    /// The kernel of [`segmented_fold`](crate::segmented_fold) and the segmented scans.
    #[diagnostic::on_unimplemented(note = "for the `Sum` of a number, turn on that type's feature of `ruddle-algorithms` instead")]
    pub Segmented<T, O> = [crate::kernels::SegmentedKernel<T, O>];
    /// The kernel of [`filter`](crate::filter) and [`partition`](crate::partition).
    pub Filter<T, P> = [crate::kernels::SelectKernel<T, P>];
    /// The kernel of [`dedup`](crate::dedup).
    #[diagnostic::on_unimplemented(note = "for `Equal` numbers, turn on that type's feature of `ruddle-algorithms` instead")]
    pub Dedup<T, E> = [crate::kernels::DedupKernel<T, E>];
    /// The kernel of [`run_lengths`](crate::run_lengths).
    #[diagnostic::on_unimplemented(note = "for `Equal` numbers, turn on that type's feature of `ruddle-algorithms` instead")]
    pub RunLengths<T, E> = [crate::kernels::RunLengthsKernel<T, E>];
    /// The kernel of [`reduce_by_key`](crate::reduce_by_key).
    #[diagnostic::on_unimplemented(note = "for `Equal` keys of `u32` and the `Sum` of a number, turn on that number's feature of `ruddle-algorithms` instead")]
    pub ReduceByKey<K, V, E, O> = [crate::kernels::ReduceByKeyKernel<K, V, E, O>];
    /// The kernel of [`histogram`](crate::histogram).
    #[diagnostic::on_unimplemented(note = "for `ByValue` or `Even`, turn on that type's feature of `ruddle-algorithms` instead")]
    pub Histogram<T, B> = [crate::kernels::HistogramKernel<T, B>];
    /// The kernels of the radix sorts, for all keys whose [`Bits`](crate::Key::Bits) are `B`, with any values.
    #[diagnostic::on_unimplemented(note = "for keys of up to 64 bits, turn on the feature `{B}` of `ruddle-algorithms` instead, or that of the keys' type")]
    pub Sort<B> = [
        crate::kernels::CountDigitsKernel<B>,
        crate::kernels::RadixPassKernel<B, false>,
        crate::kernels::RadixPassKernel<B, true>,
    ];
    /// The kernels of [`sort_by`](crate::sort_by).
    pub SortBy<T, C> = [crate::kernels::SortTilesKernel<T, C>, crate::kernels::MergeTilesKernel<T, C>];
    /// The kernel of [`binary_search`](crate::binary_search), [`lower_bound`](crate::lower_bound) and
    /// [`upper_bound`](crate::upper_bound).
    #[diagnostic::on_unimplemented(note = "for `Ascending` numbers, turn on that type's feature of `ruddle-algorithms` instead")]
    pub Search<T, C> = [crate::kernels::SearchKernel<T, C>];
    /// The kernel of [`fill_random`](crate::fill_random).
    #[diagnostic::on_unimplemented(note = "for `Uniform`, `Normal` or `Words`, turn on the feature of `ruddle-algorithms` for its numbers' type instead")]
    pub Random<D> = [crate::kernels::GenerateKernel<D>];
}
