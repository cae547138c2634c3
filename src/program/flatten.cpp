#include "program/flatten.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "program/branches.h"
#include "program/hidden_names.h"
#include "program/includes.h"
#include "program/rewriter.h"

namespace tutti::detail::pp {
namespace {

using MacroKind = MacroState::Kind;

class Flattener {
public:
    Flattener(const Library& library, const FlattenRequest& request)
        : library_(library), request_(request), macros_(request.settings.size()), hidden_(library.words) {}

    Flattened run() && {
        predefine(request_.language, request_.compiler, macros_);
        define_settings();
        reach(request_.other_names);
        for (const ScannedFile* file : request_.files) enter(*file);
        reach(request_.other_names);
        result_.uses = macros_.uses();
        for (Use& use : result_.uses) {
            if (all_live_ || (use == Use::steers && steering_is_live_)) use = Use::live;
        }
        return std::move(result_);
    }

private:
    void reach(const std::vector<std::string>& names) { hidden_.reach(names, macros_); }

    void define_settings() {
        for (const std::string& word : request_.other_names) hidden_.add_word(word);
        for (const ScannedFile* file : request_.files) {
            if (library_.files.contains(file->path)) continue;
            for (const std::string& word : file->words) hidden_.add_word(word);
        }
        for (const Setting& setting : request_.settings) {
            const int index = static_cast<int>(values_.size());
            values_.push_back({.body = tokenize(setting.value), .parameter = index});
            for (const Token& token : values_.back().body) hidden_.add_word(token.text);
            all_live_ = all_live_ || setting.value.find("%:") != std::string::npos;
        }
        for (const Piece& piece : request_.from_options->pieces) define_or_undefine(piece);
        for (const Definition& value : values_) {
            const Setting& setting = request_.settings[value.parameter];
            hidden_.add_name(setting.name);
            if (setting.is_macro) {
                macros_.set(setting.name, {MacroKind::defined, {&value}});
            } else {
                macros_.add_constant(setting.name, value);
            }
        }
    }

    void enter(const ScannedFile& file) {
        const std::string guard = file.once ? "TUTTI_ONCE_" + file.hash : file.guard;
        const MacroKind before = guard.empty() ? MacroKind::undefined : macros_.consult(guard).kind;
        if (before == MacroKind::defined || !result_.fault.empty()) return;
        constexpr int deepest_include = 100;
        constexpr std::size_t largest_text = std::size_t{64} << 20;
        if (++depth_ > deepest_include || result_.text.size() > largest_text) {
            result_.fault =
                fmt::format("{}: includes nest over {} deep or add up to over {} MB; is a guard missing?",
                            file.path, deepest_include, largest_text >> 20);
            return;
        }
        result_.route += fmt::format("<{}{}>", file.hash, file.path);
        all_live_ = all_live_ || file.opaque;
        if (file.once) {
            result_.text += fmt::format("#ifndef {0}\n#define {0}\n", guard);
            const std::size_t mark = macros_.mark();
            macros_.set(guard, {MacroKind::defined});
            walk(file);
            if (before == MacroKind::uncertain) {
                MacroTable::Changes changes;
                macros_.undo(mark, changes);
                macros_.allow(changes);
            }
            result_.text += "#endif\n";
        } else {
            if (before == MacroKind::unseen) macros_.set(guard, {MacroKind::undefined});
            walk(file);
        }
        if (before == MacroKind::uncertain && !undefined_.contains(guard)) {
            macros_.set(guard, {MacroKind::defined, macros_.consult(guard).candidates});
        }
        --depth_;
    }

    void walk(const ScannedFile& file) {
        Rewriter rewriter(file, result_.text, request_.line_markers);
        Branches branches(macros_);
        for (const Piece& piece : file.pieces) {
            if (Branches::is_conditional(piece)) {
                branches.follow(piece, [&] { return decide(piece, file, rewriter); });
                if (!piece.directive.starts_with("if")) rewriter.restore_line_after(piece);
            } else if (branches.is_skipping()) {
                continue;
            } else if (piece.directive == "define" || piece.directive == "undef") {
                if (concerns_standard_headers(piece, file)) in_preamble_ = false;
                if (request_.marks_overrides)
                    mark_override(piece, file, !branches.is_uncertain() && uncertain_includes_ == 0,
                                  rewriter);
                define_or_undefine(piece);
            } else if (piece.directive == "include") {
                const int outer = std::exchange(uncertain_includes_,
                                                uncertain_includes_ + (branches.is_uncertain() ? 1 : 0));
                include(piece, file, rewriter);
                uncertain_includes_ = outer;
            } else if (piece.directive == "pragma" && spelling_of(piece.tokens) == "once") {
                rewriter.remove(piece, [] {});
            } else {
                reach(piece.names);
                if (piece.directive == "pragma") spell_out_unroll(piece, rewriter);
                if (&file != &library_.prelude) in_preamble_ = false;
            }
        }
        all_live_ = all_live_ || !branches.is_balanced();
        rewriter.finish();
    }

    std::optional<bool> decide(const Piece& piece, const ScannedFile& file, Rewriter& rewriter) {
        Tokens tokens = piece.tokens;
        if (piece.directive == "ifdef" || piece.directive == "ifndef") {
            tokens.insert(tokens.begin(), {Token::Kind::name, "defined"});
            if (piece.directive == "ifndef") tokens.insert(tokens.begin(), {Token::Kind::other, "!"});
        } else if (answer_has_include(tokens, file)) {
            const std::string line = fmt::format("#{} {}\n", piece.directive, spelling_of(tokens));
            rewriter.remove(piece, [&] { result_.text += line; });
            result_.route += line;
        }
        const std::optional<bool> truth = decide_condition(tokens, macros_);
        if (request_.marks_overrides) note_values_tested(tokens);
        result_.route += !truth ? '?' : *truth ? '1' : '0';
        if (!truth) {
            reach(piece.names);
            if (&file != &library_.prelude) in_preamble_ = false;
        }
        return truth;
    }

    /// The compiler never sees the job's headers as files, so it cannot answer for them.
    bool answer_has_include(Tokens& tokens, const ScannedFile& file) const {
        bool answered = false;
        for (std::size_t k = 0; k < tokens.size(); ++k) {
            const auto header = tokens[k].is("__has_include") ? header_name_at(tokens, k + 2) : std::nullopt;
            if (!header || k + header->second + 3 > tokens.size() || find(header->first, file) == nullptr)
                continue;
            const auto first = tokens.begin() + static_cast<std::ptrdiff_t>(k);
            *first = {Token::Kind::number, "1", true};
            tokens.erase(first + 1, first + static_cast<std::ptrdiff_t>(header->second) + 3);
            answered = true;
        }
        return answered;
    }

    /// Whether it matters that this #define or #undef comes before a standard header rather than after.
    bool concerns_standard_headers(const Piece& piece, const ScannedFile& file) {
        if (piece.tokens.empty() || piece.tokens[0].is(file.guard)) return false;
        const std::string& name = piece.tokens[0].text;
        return configures_standard_headers(name) ||
               (!piece.definition && macros_.consult(name).kind == MacroKind::unseen);
    }

    void note_values_tested(const Tokens& condition) {
        for (std::size_t k = 0; k < condition.size(); ++k) {
            const std::size_t back = k > 1 && condition[k - 1].is("(") ? 2 : 1;
            const bool only_asks = k > 0 && condition[k - back].is("defined");
            (only_asks ? asked_for_ : tested_).insert(condition[k].text);
        }
    }

    void mark_override(const Piece& piece, const ScannedFile& file, bool is_certain, Rewriter& rewriter) {
        if (piece.tokens.empty()) return;
        const std::string& name = piece.tokens[0].text;
        const auto setting = std::ranges::find(request_.settings, name, &Setting::name);
        if (setting == request_.settings.end()) return;
        const Use use = macros_.uses()[setting - request_.settings.begin()];
        const bool is_used = use == Use::live ||
                             (use == Use::steers && (tested_.contains(name) || !asked_for_.contains(name)));
        // The first #define makes the parameter live, whatever came before.
        const bool follows_use = used_before_change_.try_emplace(name, is_used).first->second;
        if (!piece.definition) return;
        const auto line = 1 + std::count(file.text.data(), file.text.data() + piece.begin, '\n');
        const Override& found = result_.overrides.emplace_back(Override{name,
                                                                        {file.path, static_cast<int>(line)},
                                                                        spelling_of(piece.definition->body),
                                                                        is_certain,
                                                                        follows_use});
        result_.route += found.mark();
        rewriter.remove(piece, [&] { result_.text += fmt::format("#error {}\n", found.mark()); });
    }

    void define_or_undefine(const Piece& piece) {
        if (piece.tokens.empty()) return;
        const std::string& name = piece.tokens[0].text;
        if (piece.definition) {
            // Whether a second definition is an error depends on the first.
            if (std::ranges::count(request_.settings, name, &Setting::name) > 0) macros_.reach({name});
            hidden_.add_name(name);
            macros_.set(name, {MacroKind::defined, {&*piece.definition}});
        } else {
            undefined_.insert(name);
            macros_.set(name, {MacroKind::undefined});
        }
    }

    const ScannedFile* find(const HeaderName& header, const ScannedFile& includer) const {
        for (const std::string& path : header_candidates(header, includer.path, request_.search_paths)) {
            if (const auto found = library_.files.find(path); found != library_.files.end())
                return &found->second;
        }
        return header.name == prelude_name ? &library_.prelude : nullptr;
    }

    void include(const Piece& piece, const ScannedFile& file, Rewriter& rewriter) {
        auto header = header_name_at(piece.tokens, 0);
        if (!header) header = header_name_at(expand_macros(piece.tokens, macros_).value_or(Tokens{}), 0);
        if (const ScannedFile* found = header ? find(header->first, file) : nullptr) {
            rewriter.remove(piece, [&] { enter(*found); });
            result_.route += ';';
        } else if (header && is_standard_header(header->first.name)) {
            include_standard(header->first.name, piece, rewriter);
        } else {
            result_.uses_foreign_header = all_live_ = true;
            in_preamble_ = false;
        }
    }

    /// One that comes before all code moves ahead of the parameters, which then cannot clash with its names.
    void include_standard(const std::string& name, const Piece& piece, Rewriter& rewriter) {
        result_.route += fmt::format("<{}>", name);
        hidden_.note_standard_header();
        reach({});
        if (in_preamble_ && syntax_.is_c_like) {
            rewriter.remove(piece, [&] { result_.preamble += fmt::format("#include <{}>\n", name); });
        } else {
            steering_is_live_ = true;
        }
    }

    /// GCC and nvcc expand no macro in this pragma, and Clang refuses a count of 0.
    void spell_out_unroll(const Piece& piece, Rewriter& rewriter) {
        const Tokens& tokens = piece.tokens;
        const std::size_t at = !tokens.empty() && tokens[0].is("GCC") ? 1 : 0;
        if (tokens.size() < at + 2 || !tokens[at].is("unroll")) return;
        const auto count =
            expand_macros({tokens.begin() + static_cast<std::ptrdiff_t>(at) + 1, tokens.end()}, macros_);
        if (!count) return;
        const bool for_gcc = at == 1 || syntax_.unrolls_with_gcc_pragma;
        const bool is_zero = !for_gcc && !decide_condition(*count, macros_).value_or(true);
        rewriter.remove(piece, [&] {
            if (!is_zero)
                result_.text +=
                    fmt::format("#pragma {}unroll {}\n", for_gcc ? "GCC " : "", spelling_of(*count));
        });
    }

    const Library& library_;
    const FlattenRequest& request_;
    const SourceSyntax& syntax_ = traits_of(request_.language).syntax;
    MacroTable macros_;
    HiddenNames hidden_;
    std::deque<Definition> values_;
    WordSet undefined_;
    WordSet asked_for_;  ///< The names of which a condition has asked whether they are defined.
    WordSet tested_;     ///< Those whose value a condition has read.
    std::map<std::string, bool> used_before_change_;
    int uncertain_includes_ = 0;
    Flattened result_;
    int depth_ = 0;
    bool in_preamble_ = true;
    bool all_live_ = false;
    /// A preprocessor such as Fortran's has rules of its own, so its conditionals are not trusted.
    bool steering_is_live_ = !syntax_.is_c_like;
};

}  // namespace

Flattened flatten(const Library& library, const FlattenRequest& request) {
    return Flattener(library, request).run();
}

}  // namespace tutti::detail::pp
