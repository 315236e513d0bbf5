## Endpoints

endpoints = Destinos
endpoints-lead = Os endereços que recebem seus eventos, e como cada um está.
endpoint = Destino
deleted-endpoint = Destino excluído
new-endpoint = Novo destino
no-endpoints = Nenhum destino ainda
no-endpoints-help = Cadastre a URL do seu sistema, e ele recebe uma requisição sempre que algo acontecer.
health = Saúde
success-day = Sucesso em 24 h
pause = Pausar
resume = Retomar
enable = Reativar
tab-overview = Visão geral
tab-secret = Assinatura
tab-test = Teste
tab-format = Formato do destino
tab-replay = Reenvio em lote
tab-settings = Configurações

## An endpoint's health: its name, why, and what to do

standing-healthy = Saudável
standing-erring = Falhas recentes
standing-failing = Falhando
standing-circuit-open = Falhando
standing-retry-after = Retido
standing-paused = Pausado
standing-paused-by-platform = Pausado
standing-disabled = Desativado
standing-unverified = Não verificado
why-unverified = Nada é enviado a esta URL até que ela responda ao nosso desafio.
standing-gone = Desativado
why-erring =
    { $count ->
        [one] A última tentativa falhou, em { $when }.
       *[other] As últimas { $count } tentativas falharam, desde { $when }.
    }
why-failing = Todas as tentativas falharam ({ $count } em sequência) desde { $when }.
why-circuit-open = Seu sistema parece estar fora do ar, então as entregas estão retidas desde { $when }.
why-retry-after = Seu sistema pediu, com Retry-After, que esperássemos até { $when }.
why-paused = Este destino está pausado.
why-paused-by-platform = { $brand } pausou as entregas.
why-disabled = Este destino foi desativado em { $when }, depois de falhar por tempo demais.
why-gone = Este destino foi desativado em { $when }, porque respondeu 410 Gone.
do-erring = As entregas que falharam terão novas tentativas. Se isso continuar, confira o seu sistema.
do-failing = Corrija o sistema ou a URL e envie um teste. Depois, envie tudo o que falta.
do-circuit-open = Coloque-o de volta no ar. Continuamos verificando, e enviamos o que ficou retido assim que ele responder.
do-retry-after = Não é preciso fazer nada: as entregas ficam retidas até lá, e depois saem.
do-paused = As entregas ficam retidas, e saem quando você o retomar.
do-paused-by-platform = Não é preciso fazer nada: seus eventos ficam guardados, e saem quando a pausa terminar.
do-disabled = Corrija o sistema e envie um teste. Depois envie tudo o que falta, o que também reativa o destino.
do-gone = Se o endereço mudou, troque a URL nas configurações. Depois envie tudo o que falta, o que também reativa o destino.
also-paused-by-platform = { $brand } também pausou as entregas, então nada sai antes de essa pausa terminar.
latest-failure = Última falha:
see-failure = Ler a resposta

## The chart

period = Período
span-hour = 1 hora
span-day = 24 horas
span-week = 7 dias
success-rate = Taxa de sucesso
succeeded = Sucessos
failed = Falhas
mean-latency = Latência média
max-latency = Mais lenta
chart-counts = Sucessos: { $succeeded } · Falhas: { $failed }
no-attempts-in-span = Nenhuma tentativa neste período.
