## Usage, and the plan

usage = Uso
usage-lead = Eventos, suas entregas e as tentativas, por dia em UTC.
usage-day = Dia
usage-first-day = Primeiro dia
usage-last-day = Último dia
no-usage = Nenhum uso
no-usage-help = Um dia aparece aqui com o primeiro evento ou a primeira tentativa.
plan = Plano
plan-max-endpoints = Limite de destinos
plan-no-types = Nenhum
plan-room = { $used } de { $count } no seu plano
plan-full =
    { $count ->
        [1] Seu plano permite { $count } destino e não comporta outro. Exclua um, ou peça mais a { $brand }.
       *[other] Seu plano permite { $count } destinos e não comporta outro. Exclua um, ou peça mais a { $brand }.
    }
plan-no-endpoints = Seu plano não inclui destinos. { $brand } pode mudar isso.
plan-max-endpoints-hint = Em branco, 1.000. Os que ele já tem continuam.
plan-types = Eventos que ele pode ver e receber
plan-verify = Verificar URLs
plan-verify-hint = Uma URL nova ou alterada não recebe nada até responder a um desafio.
